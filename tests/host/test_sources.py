"""What neither the compiler nor the linker notices."""

import re
from collections import defaultdict

from fake_host import ROOT

ANONYMOUS = re.compile(r"^namespace \{$.*?^\}  // namespace$", re.MULTILINE | re.DOTALL)
TYPE = re.compile(r"^(?:struct|class|enum class) (\w+) (?:final )?[:{]", re.MULTILINE)


def test_no_two_types_share_a_name():
    """The linker would merge their templates, such as std::vector<Name>, in silence."""
    homes = defaultdict(list)
    for source in (ROOT / "userspace").rglob("*.[ch]pp"):
        for name in TYPE.findall(ANONYMOUS.sub("", source.read_text())):
            homes[name].append(source.name)
    assert "Snapshot" in homes
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}


def test_only_the_probes_know_the_records_and_maps_of_the_bpf_programs():
    private = re.compile(r'\b(?:hw|HW)_\w+|#include [<"](?:bpf/|probes/(?!load\.hpp))')
    knowing = {source.relative_to(ROOT / "userspace").parts[0]
               for source in (ROOT / "userspace").rglob("*.[ch]pp")
               if private.search(source.read_text())}
    assert knowing == {"probes"}


def test_only_one_file_of_the_bpf_programs_asks_what_the_kernel_has():
    asks = re.compile(r"bpf_core_\w+_exists|settings\.(?:copy|reserve)_")
    assert [source.name for source in (ROOT / "bpf").rglob("*.[ch]")
            if asks.search(source.read_text())] == ["differences.h"]
