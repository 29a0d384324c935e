#include "kubelet/document.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>
#include <utility>

#include "kubelet/files.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

void require_depth(std::size_t depth) {
  if (depth > kNestingLimit) {
    throw Unreadable("it nests deeper than {} levels", kNestingLimit);
  }
}

// An unquoted scalar gets its type by the rules of YAML 1.1, as it does in the kubelet.
Tree typed_scalar(const std::string& text) {
  if (bool truth = false;
      text.size() <= 5 && YAML::convert<bool>::decode(YAML::Node(text), truth)) {
    return truth;
  }
  const std::string_view digits = std::string_view(text).substr(text.starts_with('+') ? 1 : 0);
  if (const auto integer = parse_integer(digits)) {
    return *integer;
  }
  double number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  const bool numeric = digits.find_first_not_of("0123456789+-.eE") == std::string_view::npos;
  return numeric && error == std::errc{} && end == digits.end() ? Tree(number) : Tree(text);
}

// Builds the tree from parser events, so that an oversized document is stopped before it costs much
// memory or time.
class TreeBuilder final : public YAML::EventHandler {
 public:
  std::vector<Tree> take() { return std::move(documents_); }
  const std::optional<std::string>& repeated_key() const { return repeated_key_; }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override { anchors_.clear(); }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& /*mark*/, YAML::anchor_t anchor) override { add({}, anchor); }
  void OnScalar(const YAML::Mark& /*mark*/, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    const bool plain = tag == "?" && !expects_key();
    add({.json = plain ? typed_scalar(text) : Tree(text), .bytes = text.size()}, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!anchors_.contains(anchor)) {
      throw Error("line {}: an alias refers to itself", mark.line + 1);
    }
    add(anchors_.at(anchor), YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& /*mark*/, const std::string& /*tag*/,
                       YAML::anchor_t anchor, YAML::EmitterStyle::value /*style*/) override {
    begin(Tree::array(), anchor);
  }
  void OnMapStart(const YAML::Mark& /*mark*/, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    begin(Tree::object(), anchor);
  }
  void OnSequenceEnd() override { end(); }
  void OnMapEnd() override { end(); }

 private:
  struct Value {  // NOLINT(bugprone-exception-escape): the JSON library's destructor
    Tree json;
    std::size_t values = 1;
    std::size_t bytes = 0;
    std::size_t depth = 0;
  };
  struct Collection {
    Value value;
    YAML::anchor_t anchor;
    std::optional<std::string> key;  // the key whose value comes next
    std::set<std::string> keys;
  };

  bool expects_key() const {
    return !open_.empty() && open_.back().value.json.is_object() && !open_.back().key;
  }

  void begin(Tree empty, YAML::anchor_t anchor) {
    open_.push_back({{.json = std::move(empty), .depth = 1}, anchor});
    require_depth(open_.size());
  }

  void end() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    values_ -= done.value.values - 1;
    bytes_ -= done.value.bytes;
    add(std::move(done.value), done.anchor);
  }

  void add(Value value, YAML::anchor_t anchor) {
    values_ += value.values;
    bytes_ += value.bytes;
    if (values_ > kValueLimit || bytes_ > 2 * kDocumentSizeLimit) {
      throw Unreadable("with its aliases expanded it has more than {} values or {} KiB of text",
                       kValueLimit, 2 * kDocumentSizeLimit >> 10);
    }
    require_depth(open_.size() + value.depth);
    if (anchor != YAML::NullAnchor) {
      anchors_[anchor] = value;
    }
    if (open_.empty()) {
      documents_.push_back(std::move(value.json));
      return;
    }
    Value& parent = open_.back().value;
    parent.values += value.values;
    parent.bytes += value.bytes;
    parent.depth = std::max(parent.depth, value.depth + 1);
    place(open_.back(), std::move(value.json));
  }

  void place(Collection& parent, Tree json) {
    Tree& into = parent.value.json;
    if (into.is_array()) {
      into.push_back(std::move(json));
    } else if (!parent.key) {
      parent.key = text_of(json);
    } else if (const auto key = *std::exchange(parent.key, std::nullopt); key != "<<") {
      if (!parent.keys.insert(key).second && !repeated_key_) {
        repeated_key_ = key;
      }
      into[key] = std::move(json);
    } else {
      for (const Tree& merged : json.is_array() ? json : Tree::array({json})) {
        if (!merged.is_object()) {
          throw Error("<< merges only maps");
        }
        into.insert(merged.begin(), merged.end());
      }
    }
  }

  std::vector<Tree> documents_;
  std::optional<std::string> repeated_key_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Value> anchors_;
  std::size_t values_ = 0;
  std::size_t bytes_ = 0;
};

void parse_yaml(const std::string& text, TreeBuilder& builder, bool all_documents = false) {
  // yaml-cpp accepts an unclosed quote at the end of the text, but not before a "..." marker.
  const bool utf16 = text.contains('\0');
  std::istringstream stream(with_line_feeds(text) + (utf16 ? "" : "\n...\n"));
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder) && all_documents) {
    }
  } catch (const YAML::Exception& error) {
    if (error.msg == YAML::ErrorMsg::DOC_IN_SCALAR) {
      throw Error("a quote is never closed");
    }
    const bool odd_spaces = text.contains("\n\t") || text.contains("\u00a0");
    throw Error("line {}, column {}: {}{}", error.mark.line + 1, error.mark.column + 1,
                printable(error.msg),
                odd_spaces ? " (tabs and no-break spaces are not spaces to YAML)" : "");
  }
}

// Checked by hand, because the JSON library's callback makes parsing take quadratic time.
void require_json_depth(std::string_view text) {
  std::size_t depth = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char next = text[at];
    if (next == '"') {
      quoted = !quoted;
    } else if (quoted) {
      at += next == '\\' ? 1 : 0;
    } else if (next == '{' || next == '[') {
      require_depth(++depth);
    } else if ((next == '}' || next == ']') && depth > 0) {
      --depth;
    }
  }
}

}  // namespace

Tree parse_json(std::string_view text) {
  require_json_depth(text);
  try {
    return Tree::parse(text);
  } catch (const Tree::exception& error) {
    const std::string_view cause = error.what();
    throw Error("{}", printable(cause.substr(cause.find(' ') + 1, 200)));
  }
}

Tree parse_document(const std::string& text) {
  if (Tree::accept(text)) {
    return parse_json(text);
  }
  TreeBuilder builder;
  parse_yaml(text, builder);
  std::vector<Tree> documents = builder.take();
  return documents.empty() ? Tree() : std::move(documents.front());
}

std::vector<Tree> parse_documents(const std::string& text) {
  std::vector<Tree> documents;
  if (Tree::accept(text)) {
    documents.push_back(parse_json(text));
  } else {
    TreeBuilder builder;
    parse_yaml(text, builder, /*all_documents=*/true);
    documents = builder.take();
  }
  std::erase_if(documents, [](const Tree& document) { return document.is_null(); });
  return documents;
}

std::optional<std::string> repeated_key(const std::string& text) {
  TreeBuilder builder;
  try {
    parse_yaml(text, builder);
  } catch (const Error&) {
    return std::nullopt;  // valid JSON that is not valid YAML
  }
  return builder.repeated_key();
}

const Tree& member(const Tree& object, std::string_view key) {
  static const Tree kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

std::string text_of(const Tree& value) { return value.is_string() ? value.get<std::string>() : ""; }

}  // namespace hugeward
