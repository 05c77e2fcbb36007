#include "nests/loop_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <span>

#include "api/actions.h"

namespace simdgym::nests {
namespace {

constexpr int kMaxTile = 4096;
constexpr int kMaxJam = 16;
constexpr int kMaxJamProduct = 64;
constexpr int kMaxSkew = 8;
constexpr int kMaxShift = 64;
constexpr size_t kMaxNewDepth = 12;

// The position of each node on the way among its parent's children.
using Path = std::vector<size_t>;
using Arguments = std::span<const Word>;

void ListLoops(const Node& parent, Path& path, std::vector<std::pair<Path, std::string>>& loops) {
  for (size_t i = 0; i < parent.children.size(); ++i) {
    if (!parent.children[i].is_loop()) continue;
    path.push_back(i);
    loops.emplace_back(path, parent.children[i].name);
    ListLoops(parent.children[i], path, loops);
    path.pop_back();
  }
}

// Namesakes are numbered in the order of the text.
std::map<Path, std::string> NamesOf(const Node& root) {
  Path path;
  std::vector<std::pair<Path, std::string>> loops;
  ListLoops(root, path, loops);
  std::map<Path, std::string> names;
  for (std::map<std::string, int> seen; const auto& [place, name] : loops) {
    const bool is_alone =
        std::ranges::count(loops, name, &std::pair<Path, std::string>::second) == 1;
    names[place] = is_alone ? name : fmt::format("{}.{}", name, ++seen[name]);
  }
  return names;
}

std::string OutlineOf(const Node& parent, Path path, const std::map<Path, std::string>& names) {
  std::vector<std::string> parts;
  for (path.push_back(0); path.back() < parent.children.size(); ++path.back()) {
    if (!names.contains(path)) continue;
    const std::string inner = OutlineOf(parent.children[path.back()], path, names);
    parts.push_back(names.at(path) + (inner.empty() ? "" : " { " + inner + " }"));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

absl::StatusOr<Path> Find(const Word& word, const Node& root) {
  for (const auto& [path, name] : NamesOf(root)) {
    if (name == word.text) return path;
  }
  return ErrorAt(word, fmt::format("there is no loop '{}'; at this step the loops are {}",
                                   word.text, Outline(root)));
}

template <typename Tree>
Tree& At(std::span<const size_t> path, Tree& root) {
  Tree* node = &root;
  for (const size_t child : path) node = &node->children[child];
  return *node;
}

void Replace(const Path& path, const std::vector<Node>& nodes, Node& root) {
  std::vector<Node>& siblings = At(std::span(path).first(path.size() - 1), root).children;
  siblings.insert(siblings.erase(siblings.begin() + static_cast<ptrdiff_t>(path.back())),
                  nodes.begin(), nodes.end());
}

bool Holds(const Path& outer, const Path& inner) {
  return outer.size() < inner.size() && std::equal(outer.begin(), outer.end(), inner.begin());
}

// A copy of the loop around other children; or nothing, if there are none.
std::vector<Node> Around(Node loop, std::vector<Node> children) {
  if (children.empty()) return {};
  loop.children = std::move(children);
  return {std::move(loop)};
}

std::vector<Node> Joined(std::vector<Node> first, std::span<const Node> second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Loops that hold only each other, and the copies of them that hold what stood beside them.
struct Chain {
  std::vector<Node> before;
  std::vector<Node> loops;
  std::vector<Node> body;
  std::vector<Node> after;

  static Chain Along(const Node& loop, std::span<const size_t> path) {
    if (path.empty()) return {{}, {loop}, loop.children, {}};
    const std::span<const Node> children = loop.children;
    Chain chain = Along(children[path.front()], path.subspan(1));
    chain.before = Around(loop, Joined(Joined({}, children.first(path.front())), chain.before));
    chain.after = Around(loop, Joined(chain.after, children.subspan(path.front() + 1)));
    chain.loops.insert(chain.loops.begin(), loop);
    return chain;
  }

  std::vector<Node> Nodes() const {
    std::vector<Node> nested = body;
    for (const Node& loop : std::views::reverse(loops)) nested = Around(loop, nested);
    return Joined(Joined(before, nested), after);
  }
};

absl::Status Interchange(Arguments arguments, Node& root) {
  ASSIGN_OR_RETURN(Path outer, Find(arguments[0], root));
  ASSIGN_OR_RETURN(Path inner, Find(arguments[1], root));
  if (outer.size() > inner.size()) outer.swap(inner);
  if (!Holds(outer, inner))
    return ErrorAt(arguments[1], "neither of the two loops lies in the other");
  Chain chain = Chain::Along(At(outer, root), std::span(inner).subspan(outer.size()));
  std::swap(chain.loops.front(), chain.loops.back());
  Replace(outer, chain.Nodes(), root);
  return absl::OkStatus();
}

absl::Status Tile(Arguments arguments, Node& root) {
  if (arguments.size() % 2 != 0) return ErrorAt(arguments.back(), "each loop needs a size");
  std::vector<Path> paths;
  std::vector<Node> tiles;
  for (size_t i = 0; i < arguments.size(); i += 2) {
    ASSIGN_OR_RETURN(const Path path, Find(arguments[i], root));
    ASSIGN_OR_RETURN(const int size, NumberIn(arguments[i + 1], 2, kMaxTile));
    const auto is_in_line = [&](const Path& other) {
      return Holds(other, path) || Holds(path, other);
    };
    if (!std::ranges::all_of(paths, is_in_line))
      return ErrorAt(arguments[i], "the tiled loops must be nested in each other");
    paths.push_back(path);
    const Node& loop = At(path, root);
    Node& tile = tiles.emplace_back(
        Node{.name = loop.name + kTileSuffix, .stride = size, .counts_down = loop.counts_down});
    for (const auto& [statement, value] : loop.values)
      tile.values[statement] = fmt::format("{0} * floor(({1}) / {0})", size, value);
  }
  const auto [outer, inner] = std::ranges::minmax(paths, {}, &Path::size);
  Chain chain = Chain::Along(At(outer, root), std::span(inner).subspan(outer.size()));
  chain.loops = Joined(tiles, chain.loops);
  Replace(outer, chain.Nodes(), root);
  return absl::OkStatus();
}

absl::Status Distribute(Arguments arguments, Node& root) {
  ASSIGN_OR_RETURN(const Path path, Find(arguments[0], root));
  const Node loop = At(path, root);
  const std::span<const Node> children = loop.children;
  if (children.size() == 1)
    return ErrorAt(arguments[0], "the loop holds only one statement or loop");
  std::vector<Node> copies;
  if (arguments.size() == 1) {
    for (const Node& child : children) copies = Joined(copies, Around(loop, {child}));
  } else {
    ASSIGN_OR_RETURN(const int count,
                     NumberIn(arguments[1], 1, static_cast<int>(children.size()) - 1));
    copies = Joined(Around(loop, Joined({}, children.first(count))),
                    Around(loop, Joined({}, children.subspan(count))));
  }
  Replace(path, copies, root);
  return absl::OkStatus();
}

absl::Status Fuse(Arguments arguments, Node& root) {
  ASSIGN_OR_RETURN(const Path first, Find(arguments[0], root));
  ASSIGN_OR_RETURN(const Path second, Find(arguments[1], root));
  ASSIGN_OR_RETURN(const int shift,
                   arguments.size() > 2 ? NumberIn(arguments[2], -kMaxShift, kMaxShift) : 0);
  Path next = first;
  ++next.back();
  if (second != next)
    return ErrorAt(arguments[1], "the second loop must come right after the first");
  Node& fused = At(first, root);
  const Node& taken = At(second, root);
  for (const size_t statement : StatementsIn(taken))
    fused.values[statement] = fmt::format("{} + ({})", taken.values.at(statement), shift);
  fused.children = Joined(fused.children, taken.children);
  Replace(second, {}, root);
  return absl::OkStatus();
}

absl::Status Skew(Arguments arguments, Node& root) {
  ASSIGN_OR_RETURN(const Path inner, Find(arguments[0], root));
  ASSIGN_OR_RETURN(const Path outer, Find(arguments[1], root));
  ASSIGN_OR_RETURN(const int factor,
                   arguments.size() > 2 ? NumberIn(arguments[2], -kMaxSkew, kMaxSkew) : 1);
  if (!Holds(outer, inner))
    return ErrorAt(arguments[1], "the second loop must lie around the first");
  Node& skewed = At(inner, root);
  skewed.is_skewed = true;
  for (const size_t statement : StatementsIn(skewed)) {
    skewed.values[statement] += Term(factor, At(outer, root).values.at(statement));
  }
  return absl::OkStatus();
}

absl::Status Jam(Arguments arguments, Node& root) {
  ASSIGN_OR_RETURN(const Path path, Find(arguments[0], root));
  ASSIGN_OR_RETURN(const int count, NumberIn(arguments[1], 1, kMaxJam));
  if (arguments.size() > 2) {
    // Blocks run side by side, and the loop then counts from each one's start.
    RETURN_IF_ERROR(Tile(std::array{arguments[0], arguments[2]}, root));
    Node& blocks = At(path, root);
    Node& within = blocks.children.front();
    for (auto& [statement, value] : within.values) value += Term(-1, blocks.values.at(statement));
    within.counts_down = false;
  }
  At(path, root).jam = count;
  return absl::OkStatus();
}

absl::Status Vectorize(Arguments arguments, Node& root) {
  ASSIGN_OR_RETURN(const Path path, Find(arguments[0], root));
  Node& loop = At(path, root);
  if (!IsInnermost(loop)) return ErrorAt(arguments[0], "only an innermost loop takes hints");
  v1::Factors& factors = loop.hints.emplace();
  if (arguments.size() == 1) return absl::OkStatus();
  if (arguments.size() == 2)
    return ErrorAt(arguments[1], "give both the width and the interleave, or neither");
  for (size_t i = 1; i < arguments.size(); ++i) {
    ASSIGN_OR_RETURN(const int value, NumberIn(arguments[i], 1, kMaxWidth));
    Hints()[i - 1].Set(factors, value);
  }
  const absl::Status status = CheckedFactors(factors, WidestActionSpace()).status();
  return status.ok() ? status : ErrorAt(arguments[1], MessageOf(status));
}

struct Transformation {
  const char* name;
  const char* usage;
  size_t least_arguments;
  size_t most_arguments;
  absl::Status (*apply)(Arguments, Node&);
};

constexpr std::array<Transformation, 7> kTransformations = {{
    {"distribute", "LOOP[, COUNT]", 1, 2, Distribute},
    {"fuse", "LOOP, NEXT[, SHIFT]", 2, 3, Fuse},
    {"interchange", "LOOP, LOOP", 2, 2, Interchange},
    {"jam", "LOOP, COUNT[, GAP]", 2, 3, Jam},
    {"skew", "INNER, OUTER[, FACTOR]", 2, 3, Skew},
    {"tile", "LOOP, SIZE[, LOOP, SIZE...]", 2, 2 * kMaxDepth, Tile},
    {"vectorize", "LOOP[, VF, IF[, UNROLL]]", 1, 4, Vectorize},
}};

// Each step could otherwise double a value's text, or the number of copies of a statement.
std::string LimitPassedBy(const Node& node, size_t depth, int copies) {
  constexpr size_t kMaxValueLength = 1024;
  if (depth > kMaxNewDepth)
    return fmt::format("the nest would be deeper than the limit of {} loops", kMaxNewDepth);
  if (copies > kMaxJamProduct)
    return fmt::format("a statement would have more than the limit of {} copies", kMaxJamProduct);
  for (const auto& [statement, value] : node.values) {
    if (value.size() > kMaxValueLength)
      return "a loop is skewed, shifted and tiled more often than the limit allows";
  }
  for (const Node& child : node.children) {
    if (std::string limit =
            LimitPassedBy(child, depth + (child.is_loop() ? 1 : 0), copies * child.jam);
        !limit.empty())
      return limit;
  }
  return "";
}

// `j@12` is the loop j around the statement that starts on line 12.
absl::Status ResolveLine(Word& word, const Nest& nest, Node& root) {
  const size_t at = word.text.find('@');
  if (at == std::string::npos) return absl::OkStatus();
  const std::string name = word.text.substr(0, at);
  const std::string line = word.text.substr(at + 1);
  const auto is_on_line = [&](size_t statement) {
    return std::to_string(nest.statements[statement].line) == line;
  };
  std::vector<std::string> found;
  for (const auto& [path, full_name] : NamesOf(root)) {
    const Node& loop = At(path, root);
    if (loop.name == name && std::ranges::any_of(StatementsIn(loop), is_on_line))
      found.push_back(full_name);
  }
  if (found.empty())
    return ErrorAt(
        word, fmt::format("no loop '{}' holds a statement that starts on line {}", name, line));
  if (found.size() > 1)
    return ErrorAt(word, fmt::format("this may be any of {}", fmt::join(found, ", ")));
  word.text = found.front();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> Apply(const Step& step, const Nest& nest, Node& root) {
  const auto* known = std::ranges::find(kTransformations, step.name.text, &Transformation::name);
  if (known == kTransformations.end()) {
    std::vector<std::string> names;
    std::ranges::transform(kTransformations, std::back_inserter(names), &Transformation::name);
    return ErrorAt(step.name, fmt::format("'{}' is no transformation; use {}", step.name.text,
                                          fmt::join(names, ", ")));
  }
  if (step.arguments.size() < known->least_arguments ||
      step.arguments.size() > known->most_arguments) {
    return ErrorAt(step.name, fmt::format("write {}({})", known->name, known->usage));
  }
  Step resolved = step;
  for (Word& word : resolved.arguments) RETURN_IF_ERROR(ResolveLine(word, nest, root));
  RETURN_IF_ERROR(known->apply(resolved.arguments, root));
  const std::string limit = LimitPassedBy(root, 0, 1);
  if (!limit.empty()) return ErrorAt(step.name, limit);
  return ToText(resolved);
}

std::string Outline(const Node& root) { return OutlineOf(root, {}, NamesOf(root)); }

std::string NameOf(const Node& loop, const Node& root) {
  const std::map<Path, std::string> names = NamesOf(root);
  const auto found =
      std::ranges::find_if(names, [&](const auto& each) { return &At(each.first, root) == &loop; });
  SIMDGYM_ASSERT(found != names.end());
  return found->second;
}

std::vector<size_t> StatementsIn(const Node& node) {
  if (!node.is_loop()) return {*node.statement};
  std::vector<size_t> statements;
  for (const Node& child : node.children)
    std::ranges::copy(StatementsIn(child), std::back_inserter(statements));
  return statements;
}

std::string Term(int64_t factor, const std::string& value) {
  return fmt::format(" {} {} * ({})", factor < 0 ? '-' : '+', std::abs(factor), value);
}

bool IsInnermost(const Node& loop) { return std::ranges::none_of(loop.children, &Node::is_loop); }

std::vector<const Node*> LoopsAround(size_t statement, const Node& root) {
  for (const Node& child : root.children) {
    if (!child.is_loop() || std::ranges::count(StatementsIn(child), statement) == 0) continue;
    std::vector<const Node*> loops = LoopsAround(statement, child);
    loops.insert(loops.begin(), &child);
    return loops;
  }
  return {};
}

}  // namespace simdgym::nests
