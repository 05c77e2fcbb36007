#include "sweep/plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sweep/tables.h"

namespace simdgym::sweep {
namespace {

constexpr double kRowHeight = 22;
constexpr double kAxisWidth = 420;
constexpr double kLetterWidth = 7;
constexpr double kGap = 12;
constexpr double kLeastTickGap = 38;

struct Axis {
  double X(double speedup) const {
    return left + kAxisWidth * std::log(speedup / least) / std::log(most / least);
  }

  double left = 0;
  double least = 1 / 1.05;
  double most = 1.05;
};

Axis AxisFor(const internal::Evaluation& evaluation) {
  Axis axis;
  for (const internal::Evaluation* each : BothOf(evaluation)) {
    for (const internal::PolicyScore& score : each->policies()) {
      const auto [least, most] = SeedRange(score);
      axis.least = std::min({axis.least, score.speedup_low() / 1.02, least / 1.02});
      axis.most = std::max({axis.most, score.speedup_high() * 1.02, most * 1.02});
      axis.left =
          std::max(axis.left, 2 * kGap + kLetterWidth * static_cast<double>(score.label().size()));
    }
  }
  return axis;
}

std::string Text(double x, double y, const char* attributes, const std::string& text) {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", x, y, attributes,
                     MarkupText(text));
}

std::string Line(double x1, double y1, double x2, double y2, const char* colour, double width = 1) {
  return fmt::format(
      "<path d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\" stroke=\"{}\" stroke-width=\"{}\"/>\n", x1, y1, x2,
      y2, colour, width);
}

// The roundest values come first, and a later one is left out where there is no room.
std::string Ticks(const Axis& axis, double bottom) {
  std::string svg;
  std::vector<double> taken;
  for (const double tick : {1.0, 10.0, 0.1, 100.0, 2.0, 0.5, 5.0, 0.2, 20.0, 50.0, 3.0,
                            0.3, 1.5,  0.7, 1.2,   0.8, 0.6, 1.1, 0.9, 1.3,  1.05, 0.95}) {
    const double x = axis.X(tick);
    const auto is_near = [&](double other) { return std::abs(other - x) < kLeastTickGap; };
    if (tick < axis.least || tick > axis.most || std::ranges::any_of(taken, is_near)) continue;
    taken.push_back(x);
    svg += Line(x, kGap, x, bottom, tick == 1 ? "#555" : "#ddd") +
           Text(x, bottom + 15, R"(text-anchor="middle")", fmt::format("{:g}×", tick));
  }
  return svg;
}

std::string Marks(const internal::PolicyScore& score, const Axis& axis, double y) {
  constexpr const char* kColour = "#0b5cad";
  std::string svg =
      Text(axis.left - kGap, y + 4, R"(text-anchor="end")", score.label()) +
      Line(axis.X(score.speedup_low()), y, axis.X(score.speedup_high()), y, kColour, 2);
  for (const double seed : score.seed_speedups())
    svg += Line(axis.X(seed), y - 7, axis.X(seed), y + 7, "#d55e00");
  return svg +
         fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"3.5\" fill=\"{}\"/>\n",
                     axis.X(score.speedup()), y, kColour) +
         Text(axis.left + kAxisWidth + kGap, y + 4, "", fmt::format("{:.3f}×", score.speedup()));
}

}  // namespace

std::string SpeedupPlot(const internal::Evaluation& evaluation) {
  const Axis axis = AxisFor(evaluation);
  std::string rows;
  double y = 0;
  for (const internal::Evaluation* each : BothOf(evaluation)) {
    y += kRowHeight;
    rows += Text(kGap, y, R"(font-weight="bold")", Title(*each));
    for (const internal::PolicyScore& score : each->policies()) {
      y += kRowHeight;
      rows += Marks(score, axis, y);
    }
    y += kGap;
  }
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"simdgym\" width=\"{0:.0f}\" "
      "height=\"{1:.0f}\" viewBox=\"0 0 {0:.0f} {1:.0f}\" font-family=\"sans-serif\" "
      "font-size=\"12\">\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{2}{3}{4}</svg>\n",
      axis.left + kAxisWidth + 6 * kGap, y + 2 * kRowHeight, Ticks(axis, y), rows,
      Text(axis.left + kAxisWidth / 2, y + 34, R"(text-anchor="middle")",
           "Speedup over -O3: geometric mean and 95% interval"));
}

}  // namespace simdgym::sweep
