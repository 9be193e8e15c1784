#include "shell/dialogs.hpp"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QListWidget>
#include <QPushButton>
#include <QShortcut>
#include <QSpinBox>
#include <QToolButton>
#include <algorithm>

#include "idx/version.hpp"
#include "shell/widgets.hpp"

namespace idx::viewer {
namespace {

QFileDialog* make_file_dialog(QWidget* parent, const QString& title, const QString& filter, const PathChosen& chosen) {
  auto* dialog = new QFileDialog(parent, title, {}, filter);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  QObject::connect(dialog, &QFileDialog::fileSelected, parent, chosen);
  return dialog;
}

QSpinBox* make_budget(std::uint64_t bytes, std::uint64_t least, const QString& tip) {
  constexpr int most_mebibytes = 1 << 24;
  auto* box = new QSpinBox;
  box->setRange(static_cast<int>(least >> 20), most_mebibytes);
  box->setSingleStep(64);
  box->setSuffix(" MiB");
  box->setValue(static_cast<int>(std::min<std::uint64_t>(bytes >> 20, most_mebibytes)));
  box->setToolTip(tip);
  return box;
}

}  // namespace

Dialog::Dialog(QWidget* parent, const QString& title, const QString& verb) : QDialog(parent), form_(new QFormLayout) {
  setAttribute(Qt::WA_DeleteOnClose);
  setWindowTitle(title);
  setObjectName(title);
  setMinimumWidth(fontMetrics().averageCharWidth() * 72);
  form_->setSpacing(8);
  form_->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
  auto* buttons = new QDialogButtonBox;
  if (!verb.isEmpty()) {
    button_ = buttons->addButton(verb, QDialogButtonBox::AcceptRole);
    button_->setDefault(true);
  }
  QPushButton* cancel = buttons->addButton(verb.isEmpty() ? "Close" : "Cancel", QDialogButtonBox::RejectRole);
  cancel->setObjectName(cancel->text());
  cancel->setAutoDefault(false);
  connect(buttons, &QDialogButtonBox::accepted, this, [this] { proceed(); });
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(18, 16, 18, 14);
  layout->setSpacing(12);
  layout->addWidget(make_label(title, "heading"));
  layout->addLayout(form_, 1);
  layout->addWidget(buttons);
}

void Dialog::add_row(const QString& label, QWidget* widget) {
  if (label.isEmpty()) return form_->addRow(widget);
  if (widget->objectName().isEmpty()) widget->setObjectName(label);
  form_->addRow(label, widget);
}

QLabel* Dialog::add_note(const QString& text, const char* role) {
  QLabel* note = add({}, make_label(text, role));
  note->setWordWrap(true);
  note->setTextInteractionFlags(Qt::TextSelectableByMouse);
  return note;
}

void ask_file_to_open(QWidget* parent, const QString& title, const QString& filter, const PathChosen& chosen) {
  QFileDialog* dialog = make_file_dialog(parent, title, filter + ";;All files (*)", chosen);
  dialog->setFileMode(QFileDialog::ExistingFile);
  dialog->open();
}

void ask_file_to_save(QWidget* parent, const QString& title, const QString& suggestion, const PathChosen& chosen) {
  const QString extension = suggestion.section('.', -1);
  QFileDialog* dialog =
      make_file_dialog(parent, title, QString("%1 files (*.%2)").arg(extension.toUpper(), extension), chosen);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setDefaultSuffix(extension);
  dialog->selectFile(suggestion);
  dialog->open();
}

QString file_name(const QStringList& parts, const QString& extension) {
  QString name = parts.join('-').left(80);
  std::ranges::replace_if(name, [](QChar letter) { return !letter.isLetterOrNumber() && letter != '-'; }, QChar('_'));
  return name + "." + extension;
}

void ask_for_server(QWidget* parent, const SourceAddress& last,
                    const std::function<void(const SourceAddress&)>& chosen) {
  auto* dialog = new Dialog(parent, "Connect to a server", "Connect");
  dialog->add_note(
      "idx-server writes a connection file when it starts. On a cluster, name the login node: the viewer "
      "reads that file there, and opens the tunnel itself.");
  QLineEdit* host = dialog->add("SSH host", new QLineEdit(to_qt(last.ssh)));
  host->setPlaceholderText("user@host, or empty without ssh");
  auto* file = new QLineEdit(to_qt(last.connection_file));
  file->setObjectName("File");
  QToolButton* browse = make_tool("open", "Choose the file", [=] {
    ask_file_to_open(dialog, "Choose the connection file", "Connection files (*.json)",
                     [=](const QString& path) { file->setText(path); });
  });
  dialog->add("Connection file", make_row({file, browse}));
  const auto refresh = [=] {
    const bool ssh = !host->text().trimmed().isEmpty();
    file->setPlaceholderText(ssh ? "The newest in ~/.idx on that host" : "A path on this machine");
    browse->setEnabled(!ssh);
    dialog->button()->setEnabled(ssh || !file->text().isEmpty());
  };
  for (QLineEdit* edit : {host, file}) QObject::connect(edit, &QLineEdit::textChanged, dialog, refresh);
  refresh();
  QObject::connect(dialog, &QDialog::accepted, parent, [=] {
    const std::string ssh = host->text().trimmed().toStdString();
    chosen(
        {.connection_file = file->text().toStdString(), .ssh = ssh, .ssh_config = ssh.empty() ? "" : last.ssh_config});
  });
  dialog->open();
}

QDialog* ask_for_dataset(QWidget* parent, const QString& server, const std::vector<std::string>& names,
                         const std::function<void(const std::string&)>& chosen) {
  auto* dialog = new Dialog(parent, "Choose a dataset", "Open");
  dialog->add({}, new ShortLabel("Server", "faint", Qt::ElideMiddle))->setText(server);
  QLineEdit* filter = dialog->add({}, new QLineEdit);
  filter->setObjectName("Dataset filter");
  filter->setPlaceholderText(QString("Filter %1 datasets").arg(names.size()));
  filter->addAction(icon("find"), QLineEdit::LeadingPosition);
  QListWidget* list = dialog->add({}, new QListWidget);
  list->setObjectName("Datasets");
  list->setUniformItemSizes(true);
  list->setMinimumHeight(260);
  QStringList all;
  for (const std::string& name : names) all.push_back(to_qt(name));
  const auto fill = [=] {
    list->clear();
    list->addItems(all.filter(filter->text(), Qt::CaseInsensitive));
    list->setCurrentRow(0);
    dialog->button()->setEnabled(list->count() > 0);
  };
  fill();
  QObject::connect(filter, &QLineEdit::textChanged, dialog, fill);
  new QShortcut(Qt::Key_Down, filter, list, [list] { list->setFocus(); }, Qt::WidgetShortcut);
  QObject::connect(list, &QListWidget::doubleClicked, dialog, &QDialog::accept);
  QObject::connect(dialog, &QDialog::accepted, parent, [=] { chosen(list->currentItem()->text().toStdString()); });
  dialog->open();
  return dialog;
}

QDialog* ask_ssh_question(QWidget* parent, const QString& host, const SshQuestion& question) {
  using enum SshQuestion::Kind;
  auto* dialog = new Dialog(parent, "Log in to " + host,
                            question.kind == secret         ? "Continue"
                            : question.kind == confirmation ? "Yes"
                                                            : "");
  dialog->setObjectName("Log in");
  dialog->add_note(to_qt(question.text).trimmed(), "")->setObjectName("Question");
  QLineEdit* answer = question.kind == secret ? dialog->add({}, new QLineEdit) : nullptr;
  if (answer) {
    answer->setEchoMode(QLineEdit::Password);
    answer->setObjectName("Answer");
    answer->setAccessibleName("Answer");
    answer->setFocus();
  }
  // An Enter that was meant for the dialog before must not trust a host.
  if (question.kind == confirmation) {
    dialog->button()->setAutoDefault(false);
    dialog->button()->setDefault(false);
  }
  QObject::connect(dialog, &QDialog::finished, dialog, [=](int result) {
    if (question.kind == notice) return;
    question.answer(result != QDialog::Accepted ? std::nullopt
                                                : std::optional(answer ? answer->text().toStdString() : "yes"));
  });
  dialog->open();
  return dialog;
}

void ask_for_settings(QWidget* parent, ThemeChoice theme, const Budgets& budgets,
                      const std::function<void(ThemeChoice, const Budgets&)>& chosen) {
  auto* dialog = new Dialog(parent, "Settings", "Apply");
  Choice* themes = dialog->add("Theme", new Choice({"System", "Light", "Dark"}, [](int) {}));
  themes->set_current(static_cast<int>(theme));
  QSpinBox* ram =
      dialog->add("RAM", make_budget(budgets.ram_bytes, Budgets::least_ram_bytes, "For the data in memory"));
  QSpinBox* gpu = dialog->add(
      "GPU memory", make_budget(budgets.gpu_bytes, Budgets::least_gpu_bytes, "For the textures of all panes"));
  QSpinBox* disk = dialog->add(
      "Disk cache",
      make_budget(budgets.disk_bytes, 0, plain_tip("For bricks from servers, in " + to_qt(budgets.disk_folder))));
  disk->setSpecialValueText("None");
  dialog->add_note("The viewer stays within these budgets. Where one holds a picture back, the status line names it.");
  QObject::connect(dialog, &QDialog::accepted, parent, [=] {
    const auto bytes = [](const QSpinBox* box) { return static_cast<std::uint64_t>(box->value()) << 20; };
    chosen(static_cast<ThemeChoice>(themes->current()), {bytes(ram), bytes(gpu), bytes(disk), budgets.disk_folder});
  });
  dialog->open();
}

void show_gestures(QWidget* parent) {
  auto* dialog = new Dialog(parent, "Mouse and keys", {});
  dialog->form()->setHorizontalSpacing(24);
  for (const auto& [gesture, effect] : std::initializer_list<std::pair<const char*, const char*>>{
           {"Drag", "Pans a slice, turns a volume, or moves a handle"},
           {"Shift+drag, middle drag", "Pans"},
           {"Wheel, right drag", "Zooms"},
           {"Shift+wheel, ↑ ↓", "Moves the slice"},
           {"Double click", "Plots that sample through all steps"},
           {"← →, Space", "Steps, and plays"},
           {"1, 2, 3", "Slice, volume, or both"},
           {"X, Y, Z", "Slices or looks along that axis"},
           {"/", "Filters the fields"}}) {
    dialog->add(gesture, make_label(effect, "faint"));
  }
  dialog->open();
}

void show_about(QWidget* parent) {
  auto* dialog = new Dialog(parent, "About idx-viewer", {});
  dialog->add_note(QString("Part of libidx %1. It is built with Qt and VTK.").arg(to_qt(std::string(version()))), "");
  dialog->open();
}

}  // namespace idx::viewer
