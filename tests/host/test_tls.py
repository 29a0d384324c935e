"""--web.config.file."""

import base64
import contextlib
import http.client
import shutil
import ssl
import subprocess
from pathlib import Path

import pytest

from fake_host import PATIENCE, wait_until

SERVER = "tls_server_config:\n  cert_file: server.crt\n  key_file: server.key\n"
CLIENTS = "  client_ca_file: ca.crt\n  client_auth_type: %s\n"
# Of "secret" and "other", at the lowest cost.
SECRET = "$2b$04$bxbDJyGSTiEHFr9R1lp1V.qNZn5Htjfsg4VkY5hAPbnAOTJpPY7aS"
OTHER = "$2b$04$yjT5XFgbWor7JzuX/ulOqePb5jQ/WK6YeQbldeDX4aVMoib/lKfOS"
CLIENT_NAMES = ["prometheus.example", "ops@example.org", "spiffe://example/prometheus", "fd00::1"]


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    for name, issuer, purpose in (("ca", None, None), ("server", "ca", "serverAuth"),
                                  ("renewed", "ca", "serverAuth"), ("client", "ca", "clientAuth"),
                                  ("stranger", None, "clientAuth")):
        names = ("DNS:{},email:{},URI:{},IP:{}".format(*CLIENT_NAMES) if name == "client"
                 else "IP:127.0.0.1")
        command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                   "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key", "-out",
                   f"{name}.crt", "-addext", f"subjectAltName={names}", "-subj",
                   # The stranger poses as the CA, or a client would not offer its certificate.
                   f"/CN={name if issuer else 'ca'}"]
        command += ["-CA", f"{issuer}.crt", "-CAkey", f"{issuer}.key"] if issuer else []
        command += ["-addext", f"extendedKeyUsage={purpose}"] if purpose else []
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def web_config(host, certificates):
    """Writes the file beside the certificates, and returns its flag."""
    shutil.copytree(certificates, host.top, dirs_exist_ok=True)
    return lambda text: f"--web.config.file={host.write('web.yml', text)}"


def served_by(host, agent, client=None, version=ssl.TLSVersion.TLSv1_3, cipher="ALL", curve=None):
    """The name in the server's certificate; None if the scrape is refused."""
    context = ssl.create_default_context(cafile=host.top / "ca.crt")
    context.maximum_version = version
    context.set_ciphers(cipher)
    if curve:
        context.set_ecdh_curve(curve)
    if client:
        context.load_cert_chain(host.top / f"{client}.crt", host.top / f"{client}.key")
    connection = http.client.HTTPSConnection("127.0.0.1", agent.port, context=context,
                                             timeout=PATIENCE)
    with contextlib.closing(connection), contextlib.suppress(ssl.SSLError, ConnectionError):
        connection.request("GET", "/metrics")
        response = connection.getresponse()
        if response.status == 403:
            return None
        assert b"hugeward_free_bytes" in response.read()
        return connection.sock.getpeercert()["subject"][0][0][1]


def test_tls_replaces_plain_http(host, web_config):
    agent = host.agent(web_config(SERVER + "  min_version: TLS13"))
    assert served_by(host, agent) == "server"
    assert not served_by(host, agent, version=ssl.TLSVersion.TLSv1_2)
    with pytest.raises((ConnectionError, http.client.HTTPException)):
        agent.metrics()


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
@pytest.mark.parametrize("rule, admitted", [
    (CLIENTS % "RequireAndVerifyClientCert", {"client"}),
    (CLIENTS % "VerifyClientCertIfGiven", {"client", None}),
    ("  client_auth_type: RequireAnyClientCert", {"client", "stranger", "server"})])
def test_client_certificates(host, web_config, rule, admitted, version):
    agent = host.agent(web_config(SERVER + rule))
    assert {client for client in ("client", "stranger", "server", None)
            if served_by(host, agent, client, version)} == admitted


@pytest.mark.parametrize("name", [*CLIENT_NAMES, "prometheus.example.org"])
def test_a_client_needs_an_allowed_name(host, web_config, name):
    agent = host.agent(web_config(SERVER + CLIENTS % "RequireAndVerifyClientCert"
                                  + f"  client_allowed_sans: [another, '{name}']"))
    assert bool(served_by(host, agent, "client")) == (name in CLIENT_NAMES)


@pytest.mark.parametrize("suites, offered", [
    ("ECDHE_ECDSA_WITH_AES_256_GCM_SHA384 ECDHE_RSA_WITH_AES_128_GCM_SHA256 AES_128_GCM_SHA256 "
     "ECDHE_ECDSA_WITH_AES_128_CBC_SHA", {"AES256-GCM-SHA384"}),
    ("ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256 ECDHE_ECDSA_WITH_AES_128_GCM_SHA256",
     {"CHACHA20-POLY1305", "AES128-GCM-SHA256"}),
    ("RSA_WITH_AES_128_GCM_SHA256", set())])
def test_only_the_listed_suites_are_offered(host, web_config, suites, offered):
    agent = host.agent(web_config(SERVER + "  prefer_server_cipher_suites: true\n  cipher_suites:"
                                  + "".join(f"\n  - TLS_{suite}" for suite in suites.split())))
    assert offered == {
        name for name in ("AES128-GCM-SHA256", "AES256-GCM-SHA384", "CHACHA20-POLY1305",
                          "AES128-SHA")
        if served_by(host, agent, version=ssl.TLSVersion.TLSv1_2, cipher=f"ECDHE-ECDSA-{name}")}
    assert served_by(host, agent)


def test_only_the_listed_curves_are_offered(host, web_config):
    agent = host.agent(web_config(SERVER + "  curve_preferences: [CurveP384]"))
    assert served_by(host, agent, curve="secp384r1")
    assert not served_by(host, agent, curve="prime256v1")


def login(text):
    return {"Authorization": "Basic " + base64.b64encode(text.encode()).decode()}


def test_passwords_guard_every_path_and_rotate(host, web_config):
    agent = host.agent(web_config(f"basic_auth_users:\n  prom: {SECRET}\n  ops: {OTHER}"))

    def status(text):
        return agent.request("/metrics", **login(text)).status
    for path in ("/metrics", "/", "/healthz", "/why.json", "/none"):
        response = agent.request(path)
        assert response.status == 401 and response.headers["WWW-Authenticate"].startswith("Basic")
    for _ in ("checked", "remembered"):
        assert [status(text) for text in ("prom:secret", "ops:other")] == [200, 200]
        assert {status(text) for text in ("prom:other", "prom:", "prom", "", "nobody:other",
                                          "nobody:secret", "prom:" + "x" * 900)} == {401}

    web_config(f"basic_auth_users:\n  prom: {OTHER}")
    wait_until(lambda: status("prom:other") == 200)
    assert status("prom:secret") == status("ops:other") == 401
    web_config("")
    wait_until(lambda: status("prom:secret") == 401 and "takes a reload" in agent.log)
    agent.reload()
    assert agent.metrics()


def test_a_password_goes_over_tls(host, web_config):
    agent = host.agent(web_config(SERVER + f"basic_auth_users: {{prom: {SECRET}}}"))
    context = ssl.create_default_context(cafile=host.top / "ca.crt")
    with contextlib.closing(http.client.HTTPSConnection("127.0.0.1", agent.port, context=context,
                                                        timeout=PATIENCE)) as connection:
        for text, status in (("prom:guess", 401), ("prom:secret", 200)):
            connection.request("GET", "/metrics", headers=login(text))
            response = connection.getresponse()
            assert response.read() and response.status == status


def test_slow_guesses_keep_out_neither_a_known_client_nor_a_signal(host, web_config):
    endless = OTHER.replace("$04$", "$31$")
    agent = host.agent(web_config(f"basic_auth_users: {{prom: {SECRET}, slow: {endless}}}"))
    assert agent.request("/metrics", **login("prom:secret")).status == 200
    for guess in range(16):
        host.enter_context(agent.connect()).request("GET", "/", headers=login(f"slow:{guess}"))
    assert agent.request("/metrics", **login("prom:secret")).status == 200
    assert agent.request("/metrics", **login("slow:16")).status == 429
    assert len(list(Path(f"/proc/{agent.process.pid}/task").iterdir())) <= 3
    agent.stop()


def test_headers_are_on_every_response(host, web_config):
    agent = host.agent(web_config(
        "http_server_config:\n  http2: true\n  headers:\n    X-Frame-Options: deny\n"
        "    X-Content-Type-Options: nosniff\n    Strict-Transport-Security: max-age=60"))
    for path in ("/metrics", "/none"):
        headers = agent.request(path).headers
        assert headers["X-Frame-Options"] == "deny"
        assert headers["Strict-Transport-Security"] == "max-age=60"
        assert headers.get_all("X-Content-Type-Options") == ["nosniff"]


def test_certificates_rotate_and_broken_ones_change_nothing(host, web_config):
    agent = host.agent(web_config(SERVER))
    shutil.copy(host.top / "renewed.crt", host.top / "server.crt")
    assert "nothing has changed" in agent.reload()
    assert served_by(host, agent) == "server"
    shutil.copy(host.top / "renewed.key", host.top / "server.key")
    wait_until(lambda: served_by(host, agent) == "renewed")
    web_config("")
    assert "takes a restart" in agent.reload()
    assert served_by(host, agent) == "renewed"


def test_an_empty_file_means_plain_http_and_a_warning(host, web_config):
    agent = host.agent(web_config(""))
    assert agent.metrics() and "has no tls_server_config" in agent.log


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_file_as_editors_save_it_reads_the_same(host, web_config, ending):
    text = "\ufeff# TLS\n---\n" + SERVER.replace("server.crt", '"server.crt"  # ours')
    assert served_by(host, host.agent(web_config(text.replace("\n", ending)))) == "server"


@pytest.mark.parametrize("text, complaint", [
    ("basic_auth_users:\n  a: b", 'the password of "a" is not a bcrypt hash'),
    (f"basic_auth_users:\n  a: {SECRET[:-1]}", "is not a bcrypt hash"),
    ("basic_auth_users: [a]", "basic_auth_users is not a map"),
    ("rate_limit: {burst: 1}", 'line 1: "rate_limit" is not supported'),
    (SERVER + "  client_allowed_sans: [a]", "client_allowed_sans needs client_auth_type"),
    (SERVER + "  client_allowed_sans: []", "would admit nobody"),
    (SERVER + "  client_allowed_sans: a", "takes a list"),
    (SERVER + "  cipher_suites: [TLS_RSA_WITH_RC4_128_SHA]", "unknown or insecure"),
    (SERVER + "  max_version: TLS12\n  cipher_suites: [TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256]",
     "needs a suite of TLS_ECDHE_ECDSA"),
    (SERVER + "  curve_preferences: [P256]", "not one of CurveP256"),
    ("http_server_config:\n  http2: maybe", "http2 is neither true nor false"),
    ("http_server_config:\n  headers: {Server: a}", '"Server" is not supported'),
    ('http_server_config:\n  headers: {X-Frame-Options: "a\\nb: c"}', "has a line break"),
    (SERVER + "  key_file: other.key", "key_file is given twice"),
    (SERVER + "---\nbasic_auth_users: {}", "more than one YAML document"),
    (SERVER + "  client_ca_file: ca.crt", "does nothing without client_auth_type"),
    (SERVER + "  client_auth_type: RequireAndVerifyClientCert", "needs a client_ca_file"),
    (SERVER + (CLIENTS % "VerifyClientCertIfGiven").replace(".crt", ".key"), "the client CA"),
    (SERVER + "  client_auth_type: Yes", "not one of NoClientCert"),
    (SERVER + "  min_version: TLS10", "TLS12 and TLS13 are supported"),
    (SERVER.replace("server.key", "client.key"), "cannot use the TLS certificate and key"),
    (SERVER.replace("server.key", "gone.key"), "gone.key: No such file"),
    ("tls_server_config:\n  cert_file: server.crt", "needs a cert_file and a key_file"),
    (SERVER.replace("  ", "\t"), "line 2 is not valid YAML"),
    ("tls_server_config: yes", "is not a map"),
    pytest.param("[" * 60000, "web.yml", id="deep"),
    pytest.param("#" * 70000, "larger than 64 KiB", id="large")])
def test_what_is_not_supported_is_refused(host, web_config, text, complaint):
    done = host.hugeward("run", "--web.listen-address=localhost:0", web_config(text), status=2)
    assert complaint in done.stderr and "web.yml: " in done.stderr
