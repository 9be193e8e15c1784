#include "shell/find_panel.hpp"

#include <QComboBox>
#include <QHeaderView>
#include <QProgressBar>
#include <QPushButton>
#include <QTreeWidget>
#include <QVBoxLayout>

#include "model/answers/exports.hpp"
#include "model/wording.hpp"
#include "shell/document.hpp"
#include "shell/export_dialogs.hpp"
#include "shell/widgets.hpp"

namespace idx::viewer {
namespace {

constexpr int progress_steps = 1000;

QString match_text(const Match& match, const Range& among) {
  if (const auto* real = std::get_if<double>(&match.value))
    return std::isnan(*real) ? "NaN" : to_qt(value_text(among, *real));
  return std::visit([](auto value) { return QString::number(value); }, match.value);
}

}  // namespace

FindPanel::FindPanel(Document& document)
    : document_(document),
      form_(new Section("Search")),
      progress_(new QProgressBar),
      summary_(make_label()),
      matches_(new QTreeWidget),
      save_(make_button("Save CSV…",
                        [this] { export_table(this, document_, "matches", csv_of(result_, searched_name_)); })) {
  setObjectName("Find panel");
  add_form();
  progress_->setTextVisible(false);
  progress_->setMaximum(progress_steps);
  summary_->setObjectName("Summary");
  summary_->setWordWrap(true);
  summary_->setMinimumWidth(1);
  matches_->setObjectName("Matches");
  matches_->setHeaderLabels({"Step", "Value", "Sample"});
  matches_->setRootIsDecorated(false);
  matches_->setUniformRowHeights(true);
  matches_->header()->setResizeContentsPrecision(100);
  connect(matches_, &QTreeWidget::itemSelectionChanged, this, [this] {
    for (QTreeWidgetItem* item : matches_->selectedItems()) fly_to_match(matches_->indexOfTopLevelItem(item));
  });
  connect(matches_, &QTreeWidget::clicked, this, [this](const QModelIndex& index) { fly_to_match(index.row()); });

  auto* results = new QVBoxLayout;
  results->setContentsMargins(12, 2, 12, 10);
  for (QWidget* part : QWidgetList{progress_, summary_, matches_, make_row({nullptr, save_})}) results->addWidget(part);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->addWidget(form_);
  layout->addLayout(results, 1);
  document.watch([this] { refresh(); });
}

void FindPanel::add_form() {
  field_ = form_->add("Field", new ShortLabel("Searched field"));
  kind_ = form_->add("For", make_list({"The maximum", "The minimum", "NaNs", "Values above", "Values below"},
                                      [this](int) { refresh(); }));
  threshold_ = form_->add("Value", new NumberEdit("Threshold"));
  scope_ = form_->add("In", new Choice({"All steps", "This step"}, [](int) {}));
  button_ = form_->add({}, make_button("Find", [this] { progress_->isHidden() ? start() : finish("Stopped."); }));
  set_role(button_, "primary");
  connect(threshold_, &QLineEdit::returnPressed, this, [this] { start(); }, Qt::QueuedConnection);
}

void FindPanel::refresh() {
  const State& state = document_.state();
  const bool other_dataset = std::exchange(source_, state.source) != state.source;
  if (std::exchange(epoch_, document_.epoch()) != document_.epoch() && !progress_->isHidden()) finish("Stopped.");
  if (other_dataset) {
    show_result({});
    finish("Choose a match to fly to it.");
  }
  if (std::exchange(named_, state.colours().quantity) != state.colours().quantity || other_dataset) {
    field_->setText(to_qt(field_text(document_.description(), named_)));
  }
  form_->show_row(threshold_, static_cast<FindKind>(kind_->currentIndex()) >= FindKind::above);
}

void FindPanel::start() {
  if (!document_.is_open()) return;
  show_result({});
  searched_ = named_;
  searched_name_ = field_->text().toStdString();
  const FindRequest request{.field = searched_.field,
                            .kind = static_cast<FindKind>(kind_->currentIndex()),
                            .threshold = threshold_->value(),
                            .step = scope_->current() == 0 ? std::nullopt : std::optional(document_.state().step),
                            .component = searched_.component};
  ticket_ = document_.session().ask<FindResult>(
      find_in_steps(request),
      {.done = [this](FindResult result) { show_result(std::move(result)); },
       .failed = [this](const Error& error) { finish(error.what(), "wrong"); },
       .progress = [this](double done) { progress_->setValue(qRound(done * progress_steps)); }});
  summary_->setText("Searching…");
  button_->setText("Stop");
  progress_->setValue(0);
  progress_->show();
}

void FindPanel::finish(const QString& summary, const char* role) {
  ticket_ = {};
  progress_->hide();
  button_->setText("Find");
  set_role(summary_, role);
  summary_->setText(as_sentence(summary));
}

void FindPanel::show_result(FindResult result) {
  constexpr std::size_t most_warnings = 3;
  matches_->clear();
  result_ = std::move(result);
  Range among;
  for (const Match& match : result_.matches) {
    const auto* real = std::get_if<double>(&match.value);
    if (real && std::isfinite(*real)) among.include({*real, *real});
  }
  QList<QTreeWidgetItem*> rows;
  for (const Match& match : result_.matches) {
    rows.push_back(
        new QTreeWidgetItem({QString::number(match.step), match_text(match, among), to_qt(to_string(match.position))}));
  }
  matches_->addTopLevelItems(rows);
  for (const int column : {0, 1, 2}) matches_->resizeColumnToContents(column);
  save_->setEnabled(!rows.empty());

  const QString count = rows.empty()       ? "No match"
                        : rows.size() == 1 ? "1 match"
                                           : QString("%1 matches").arg(rows.size());
  QStringList lines{(result_.truncated ? "The first " : "") + count + " in " + to_qt(searched_name_) + "."};
  for (std::size_t i = 0; i < std::min(result_.warnings.size(), most_warnings); ++i)
    lines.push_back(to_qt(result_.warnings[i]));
  if (result_.warnings.size() > most_warnings)
    lines.push_back(QString("And %1 more warnings.").arg(result_.warnings.size() - most_warnings));
  finish(lines.join('\n'));
}

void FindPanel::fly_to_match(int row) {
  if (row < 0 || row >= std::ssize(result_.matches)) return;
  const Match match = result_.matches[row];
  document_.set_playing(false);
  document_.edit([&](State& state) {
    if (state.colours().quantity != searched_) choose_quantity(state, document_.description(), searched_);
    fly_to(state, document_.description(), match.step, match.position);
    state.follow = false;
  });
}

}  // namespace idx::viewer
