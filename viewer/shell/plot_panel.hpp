#pragma once

#include <QWidget>
#include <array>
#include <cstdint>
#include <functional>
#include <optional>

#include "model/answers/questions.hpp"
#include "shell/document.hpp"

class QCheckBox;
class QPushButton;
class QTabBar;

namespace idx::viewer {

class Chart;
class ShortLabel;

enum class PlotKind : std::uint8_t { line, history, histogram };

/// Plots the colours' quantity. It asks for data only while it is in view.
class PlotPanel : public QWidget {
 public:
  /// `chosen` is called when the user picks another tab, and with nothing for the close button.
  PlotPanel(Document& document, const std::function<void(std::optional<PlotKind>)>& chosen);

  /// Nothing hides the panel.
  void show_plot(std::optional<PlotKind> kind);
  std::optional<PlotKind> kind() const;

 private:
  struct Topic {
    PlotKind kind = PlotKind::line;
    Quantity quantity{};
    std::optional<StepEntry> step{};
    std::optional<Line> line{};
    std::optional<Index3> point{};
    std::shared_ptr<const Description> description{};
    std::optional<ValueScale> bins{};

    bool operator==(const Topic&) const = default;
  };

  Topic topic() const;
  void refresh();
  void ask(const Topic& topic);
  void ask_histogram(const Topic& topic);
  void show_readings(const Plot& plot, const QString& about);
  void show_note(const QString& note);
  void go_to(std::size_t point);

  Document& document_;
  QTabBar* tabs_;
  ShortLabel* about_;
  QCheckBox* log_;
  QPushButton* save_;
  Chart* chart_;
  std::array<bool, 3> log_kinds_{false, false, true};  ///< The background fills one bin of most histograms.
  StandingQuestion<Topic> question_{true};
  std::optional<Topic> asked_;
  std::vector<Reading> readings_;
  std::function<std::string()> csv_;
};

}  // namespace idx::viewer
