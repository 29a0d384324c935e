#include "http/passwords.hpp"

#include <crypt.h>
#include <gnutls/crypto.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "model/error.hpp"

namespace hugeward {
namespace {

constexpr std::size_t kMostAttempts = 16;
constexpr std::size_t kMostAnswers = 1024;

bool has_hash(const std::string& password, const std::string& hash) {
  const auto scratch = std::make_unique<crypt_data>();
  const char* result = crypt_rn(password.c_str(), hash.c_str(), scratch.get(), sizeof(crypt_data));
  return result != nullptr && std::string_view(result).size() == hash.size() &&
         gnutls_memcmp(result, hash.data(), hash.size()) == 0;
}

}  // namespace

// The thread shares it, so that the agent can stop without waiting for bcrypt.
struct Passwords::Attempt {
  Digest digest{};
  std::string password;
  std::string hash;
  bool user_exists = false;
  Fd done;
  std::atomic<bool> matches = false;
};

Passwords::Passwords(EventLoop& loop, std::function<void()> on_checked)
    : loop_(&loop), on_checked_(std::move(on_checked)) {}

Passwords::Answer Passwords::check(const HttpRules::Users& users, const std::string& user,
                                   std::string password) {
  // An unknown user takes as long as a known one, so that the time gives no name away.
  const bool exists = users.contains(user);
  const std::string& hash = exists ? users.at(user) : users.begin()->second;
  const std::string question = fmt::format("{}{}{}:{}", exists, hash, user, password);
  Digest digest{};
  if (gnutls_hash_fast(GNUTLS_DIG_SHA256, question.data(), question.size(), digest.data()) != 0) {
    throw Error("cannot check the password");
  }
  if (const auto known = answers_.find(digest); known != answers_.end()) {
    return known->second ? Answer::right : Answer::wrong;
  }
  if (std::ranges::contains(attempts_, digest, &Attempt::digest)) {
    return Answer::later;
  }
  if (attempts_.size() >= kMostAttempts) {
    return Answer::too_busy;
  }
  auto attempt = std::make_shared<Attempt>(digest, std::move(password), hash, exists);
  if (attempts_.empty()) {
    start(attempt);
  }
  attempts_.push_back(std::move(attempt));
  return Answer::later;
}

void Passwords::start(const std::shared_ptr<Attempt>& attempt) {
  attempt->done = Fd(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  EventSource done = loop_->on_readable(attempt->done.get(), [this] { finish(); });
  std::thread([attempt] {
    attempt->matches = has_hash(attempt->password, attempt->hash);
    eventfd_write(attempt->done.get(), 1);
  }).detach();
  done_ = std::move(done);
}

void Passwords::finish() {
  const std::shared_ptr<Attempt> attempt = attempts_.front();
  if (eventfd_t count = 0; eventfd_read(attempt->done.get(), &count) != 0) {
    return;
  }
  done_ = {};
  attempts_.pop_front();
  // Guesses must not push out the password that Prometheus uses.
  if (answers_.size() >= kMostAnswers &&
      std::erase_if(answers_, [](const auto& answer) { return !answer.second; }) == 0) {
    answers_.clear();
  }
  answers_[attempt->digest] = attempt->matches && attempt->user_exists;
  try {
    if (!attempts_.empty()) {
      start(attempts_.front());
    }
  } catch (const std::exception&) {
    attempts_.clear();  // their clients ask again, and are told the reason
  }
  on_checked_();
}

}  // namespace hugeward
