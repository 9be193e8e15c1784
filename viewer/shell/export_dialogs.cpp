#include "shell/export_dialogs.hpp"

#include <QComboBox>
#include <QFormLayout>
#include <QLocale>
#include <QProgressBar>
#include <QPushButton>
#include <QSpinBox>
#include <algorithm>
#include <deque>

#include "model/answers/exports.hpp"
#include "model/state/state_file.hpp"
#include "scene/figure.hpp"
#include "shell/dialogs.hpp"
#include "shell/document.hpp"
#include "shell/settings.hpp"
#include "shell/widgets.hpp"

namespace idx::viewer {
namespace {

constexpr int progress_steps = 1000;
constexpr int longest_side = 16384;

/// Asks for a file once the options are set, and stays open while it is written. Closing it stops the work.
class ExportDialog : public Dialog {
 public:
  ExportDialog(QWidget* parent, Document& document, const QString& title)
      : Dialog(parent, title, "Export…"), document_(document), progress_(new QProgressBar), note_(make_label()) {
    // The dataset must stay the one that the options are for.
    document.cancel_opening();
    document.set_playing(false);
    progress_->setTextVisible(false);
    progress_->setMaximum(progress_steps);
    note_->setObjectName("Note");
    note_->setWordWrap(true);
    connect(this, &QDialog::finished, this, [this] { stop(); });
    proceed = [this] {
      ask_file_to_save(this, windowTitle(), suggestion(), [this](const QString& path) {
        set_busy(true);
        guarded([&] { begin(path.toStdString()); });
      });
    };
  }

  void open() override {
    add({}, note_)->hide();
    add({}, progress_)->hide();
    Dialog::open();
  }

 protected:
  virtual QString suggestion() const = 0;
  virtual void begin(const std::string& path) = 0;
  virtual void stop() { ticket_ = {}; }

  void report(double done, const QString& text) {
    progress_->setValue(qRound(done * progress_steps));
    set_role(note_, "faint");
    note_->setText(text);
    note_->show();
  }

  void fail(const Error& error) {
    stop();
    report(0, as_sentence(error.what()));
    set_role(note_, "wrong");
    set_busy(false);
  }

  void guarded(const std::function<void()>& work) {
    try {
      work();
    } catch (...) {
      fail(current_error());
    }
  }

  Document& document_;
  Ticket ticket_;

 private:
  void set_busy(bool busy) {
    for (int row = 0; row < form()->rowCount(); ++row) {
      if (form()->itemAt(row, QFormLayout::LabelRole))
        form()->itemAt(row, QFormLayout::FieldRole)->widget()->setEnabled(!busy);
    }
    button()->setEnabled(!busy);
    progress_->setVisible(busy);
    resize(width(), heightForWidth(width()));
  }

  QProgressBar* progress_;
  QLabel* note_;
};

QSpinBox* make_count(const QString& name, std::int64_t least, std::int64_t most, std::int64_t value) {
  auto* box = new QSpinBox;
  box->setObjectName(name);
  box->setAccessibleName(name);
  box->setRange(static_cast<int>(least), static_cast<int>(most));
  box->setValue(static_cast<int>(value));
  box->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
  return box;
}

class FigureDialog : public ExportDialog {
 public:
  FigureDialog(QWidget* parent, Document& document, FigureCount count)
      : ExportDialog(parent, document, count == FigureCount::one ? "Export a figure" : "Export an image sequence") {
    const Viewport window = document.page().size;
    const double scale = 2 / document.page().unit;
    format_ = add("Format", new Choice({"PNG", "PDF"}, [](int) {}));
    format_->setToolTip("A PDF has real text and lines");
    width_ = make_count("Width", 1, longest_side, qRound(window.width * scale));
    height_ = make_count("Height", 1, longest_side, qRound(window.height * scale));
    add("Size", make_row({width_, make_label("×"), height_, make_label("pixels", "faint")}));
    background_ = add("Background", new Choice({"White", "Dark"}, [](int) {}));
    background_->set_current(document.state().background == Background::dark ? 1 : 0);
    if (count == FigureCount::for_each_step) add_step_rows();
    render_timer_.callOnTimeout([this] { guarded([this] { render(); }); });
  }

 private:
  void add_step_rows() {
    const std::vector<StepEntry>& steps = document_.description().steps;
    first_ = make_count("First", steps.front().number, steps.back().number, steps.front().number);
    last_ = make_count("Last", steps.front().number, steps.back().number, steps.back().number);
    every_ = make_count("Every", 1, std::ssize(steps), 1);
    add("Steps", make_row({first_, make_label("to"), last_, make_label("taking 1 in"), every_}));
    range_ = add("Colour range", new Choice({"Of each step", "Of all steps", "Fixed"}, [](int) {}));
    range_->set_current(static_cast<int>(document_.state().colours().colouring.range));
    if (document_.state().colours().colouring.range != RangeMode::fixed) range_->findChild<QWidget*>("Fixed")->hide();
    add_note("Each file gets its step's number, as in name.0040.png, and replaces any file of that name.");
  }

  QString suggestion() const override {
    return suggested_name(document_, first_ ? "" : QString::number(document_.state().step),
                          format_->current() == 0 ? "png" : "pdf");
  }

  void begin(const std::string& path) override {
    size_ = {width_->value(), height_->value()};
    check_figure(path, size_);
    state_ = document_.state();
    state_.follow = false;
    state_.background = background_->current() == 0 ? Background::light : Background::dark;
    if (range_) state_.colours().colouring.range = static_cast<RangeMode>(range_->current());
    pending_.clear();
    if (!first_) pending_.emplace_back(state_.step, path);
    int passed = 0;
    for (const StepEntry& step : document_.description().steps) {
      if (!first_ || step.number < first_->value() || step.number > last_->value() || passed++ % every_->value() != 0)
        continue;
      pending_.emplace_back(step.number, sequence_path(path, document_.description(), step.number));
    }
    if (pending_.empty()) throw Error(ErrorCode::invalid_argument, "there is no step between these two");
    total_ = pending_.size();
    warnings_.clear();
    fetch();
  }

  void fetch() {
    state_.step = pending_.front().first;
    const std::size_t done = total_ - pending_.size();
    report(static_cast<double>(done) / static_cast<double>(total_),
           QString("Drawing step %1 from exact data (%2 of %3)").arg(state_.step).arg(done + 1).arg(total_));
    const auto draw = [this](const Pictures& pictures) {
      note_shortfalls(pictures);
      guarded([&] {
        figure_.begin(state_, size_, pictures);
        render_timer_.start();
      });
    };
    ticket_ = document_.session().ask_pictures(state_, figure_page(state_, size_).viewports(),
                                               {draw, [this](const Error& error) { fail(error); }});
  }

  /// A figure has no status line to say these.
  void note_shortfalls(const Pictures& pictures) {
    for (const auto& [pane, picture] : pictures) {
      if (picture->status.held_by_budget)
        warnings_.push_back("A budget held back the resolution of the figure; raise it in the settings for more.");
      if (picture->status.missing()) warnings_.push_back("The figure marks data that is damaged or was never written.");
    }
    warnings_.removeDuplicates();
  }

  void render() {
    if (figure_.advance()) return;
    render_timer_.stop();
    figure_.write(pending_.front().second);
    pending_.pop_front();
    if (!pending_.empty()) return fetch();
    document_.tell(warnings_.join('\n'));
    accept();
  }

  void stop() override {
    ExportDialog::stop();
    render_timer_.stop();
  }

  Choice* format_;
  Choice* background_;
  QSpinBox* width_;
  QSpinBox* height_;
  // Null for a single figure.
  QSpinBox* first_ = nullptr;
  QSpinBox* last_ = nullptr;
  QSpinBox* every_ = nullptr;
  Choice* range_ = nullptr;

  State state_;
  Viewport size_;
  std::deque<std::pair<std::int64_t, std::string>> pending_;  ///< Steps and their files.
  std::size_t total_ = 0;
  QStringList warnings_;
  Figure figure_;
  QTimer render_timer_;
};

class RegionDialog : public ExportDialog {
 public:
  RegionDialog(QWidget* parent, Document& document) : ExportDialog(parent, document, "Export the visible region") {
    const State& state = document.state();
    field_ = state.colours().quantity.field;
    step_ = state.step;
    add("Field", new ShortLabel("Field"))->setText(QString("%1, step %2").arg(to_qt(field_)).arg(step_));
    const std::vector<Pane> panes = state.panes();
    if (panes.size() > 1) {
      add("Pane", new Choice({"x", "y", "z", "Volume"}, [this, panes](int pane) { offer(panes[pane]); }));
    }
    box_ = add("Region", make_label());
    resolution_ = add("Samples", make_list({}, [](int) {}));
    vtk_ = to_qt(vtk_extension(document.description().geometry));
    format_ = add("Format", new Choice({QString("VTK (.%1)").arg(vtk_), "NumPy (.npy)"}, [](int) {}));
    offer(panes.front());
  }

 private:
  /// Lists the resolutions from the full one down, and picks the first of a size that most disks take.
  void offer(Pane pane) {
    constexpr std::uint64_t usual_bytes = std::uint64_t{1} << 30;
    const Description& description = document_.description();
    lattices_.clear();
    resolution_->clear();
    guarded([&] {
      const Box box = visible_box(description, document_.state(), pane, document_.page().viewports().at(pane));
      QStringList sides;
      for (int axis = 0; axis < 3; ++axis)
        sides.push_back(QString("%1 %2 to %3").arg(QChar('x' + axis)).arg(box.lo[axis]).arg(box.hi[axis] - 1));
      box_->setText(sides.join(",  "));
      const std::uint64_t sample_bytes = resolve_field(description, field_).sample_bytes();
      for (int bits = 62; bits >= 15; --bits) {
        const Lattice samples = samples_within(description, field_, box, std::uint64_t{1} << bits);
        const bool coarser = lattices_.empty() || samples.volume() * 3 <= lattices_.back().volume();
        if (!coarser) continue;
        const std::uint64_t bytes = samples.volume() * sample_bytes;
        const auto [x, y, z] = samples.count;
        const QString stride = samples.stride == Index3{1, 1, 1} ? "all" : "stride " + to_qt(to_string(samples.stride));
        resolution_->addItem(QString("%1 × %2 × %3 (%4), %5")
                                 .arg(x)
                                 .arg(y)
                                 .arg(z)
                                 .arg(stride, QLocale().formattedDataSize(static_cast<qint64>(bytes), 1)));
        if (!lattices_.empty() && lattices_.back().volume() * sample_bytes > usual_bytes)
          resolution_->setCurrentIndex(resolution_->count() - 1);
        lattices_.push_back(samples);
      }
    });
    button()->setEnabled(!lattices_.empty());
  }

  QString suggestion() const override {
    return suggested_name(document_, QString::number(step_), format_->current() == 0 ? vtk_ : "npy");
  }

  void begin(const std::string& path) override {
    const auto show_progress = [this](double done) { report(done, "Reading and writing the samples"); };
    const auto finish = [this](const std::vector<std::string>& warnings) {
      QStringList lines;
      for (const std::string& warning : warnings) lines.push_back(to_qt(warning));
      document_.tell(lines.join('\n'));
      accept();
    };
    show_progress(0);
    ticket_ = document_.session().ask<std::vector<std::string>>(
        export_region(field_, step_, lattices_[resolution_->currentIndex()], path),
        {finish, [this](const Error& error) { fail(error); }, show_progress});
  }

  std::string field_;
  std::int64_t step_;
  std::vector<Lattice> lattices_;
  QString vtk_;  ///< The extension.
  QLabel* box_;
  QComboBox* resolution_;
  Choice* format_;
};

}  // namespace

QString suggested_name(const Document& document, const QString& kind, const QString& extension) {
  QStringList parts{dataset_name(document.state().source).section('.', 0, 0),
                    to_qt(document.state().colours().quantity.field), kind};
  parts.removeAll(QString());
  return file_name(parts, extension);
}

void export_figures(QWidget* parent, Document& document, FigureCount count) {
  (new FigureDialog(parent, document, count))->open();
}

void export_visible_region(QWidget* parent, Document& document) { (new RegionDialog(parent, document))->open(); }

void export_table(QWidget* parent, Document& document, const QString& kind, const std::string& csv) {
  ask_file_to_save(parent, "Save as CSV", suggested_name(document, kind, "csv"), [&document, csv](const QString& path) {
    document.in_background([path = path.toStdString(), csv] {
      write_file(path, csv);
      return nullptr;
    });
  });
}

void export_state(QWidget* parent, Document& document) {
  const SavedState saved{document.state(), document.page().size};
  ask_file_to_save(parent, "Save the state", suggested_name(document, {}, "json"),
                   [&document, saved](const QString& path) {
                     document.in_background([path = path.toStdString(), saved] {
                       save_state(path, saved);
                       return nullptr;
                     });
                   });
}

}  // namespace idx::viewer
