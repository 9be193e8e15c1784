#include "shell/field_panel.hpp"

#include <QHeaderView>
#include <QShortcut>
#include <QTreeWidget>
#include <QVBoxLayout>
#include <algorithm>

#include "shell/document.hpp"
#include "shell/theme.hpp"
#include "shell/widgets.hpp"

namespace idx::viewer {
namespace {

constexpr int field_role = Qt::UserRole;
constexpr int component_role = Qt::UserRole + 1;

Quantity quantity_of(const QTreeWidgetItem& item) {
  return {item.data(0, field_role).toByteArray().toStdString(), item.data(0, component_role).toInt()};
}

QTreeWidgetItem* make_item(const QString& text, const Quantity& quantity) {
  auto* item = new QTreeWidgetItem({text});
  item->setData(0, field_role, QByteArray::fromStdString(quantity.field));
  item->setData(0, component_role, quantity.component);
  return item;
}

QString facts_of(const Description& description) {
  QStringList sides;
  for (const std::int64_t side : description.box.size()) {
    if (side > 1) sides.push_back(QString::number(side));
  }
  const auto counted = [](std::size_t count, const QString& noun) {
    return QString("%1 %2%3").arg(count).arg(noun, count == 1 ? "" : "s");
  };
  return (sides.empty() ? "1" : sides.join(" × ")) + "\n" + counted(description.fields.size(), "field") + ", " +
         counted(description.steps.size(), "step");
}

}  // namespace

FieldPanel::FieldPanel(Document& document)
    : document_(document),
      filter_(new QLineEdit),
      tree_(new QTreeWidget),
      expression_(new QLineEdit),
      mistake_(make_label({}, "wrong")),
      facts_(make_label({}, "faint")) {
  filter_->setObjectName("Filter");
  filter_->setPlaceholderText("Filter fields");
  filter_->setClearButtonEnabled(true);
  filter_->addAction(icon("find"), QLineEdit::LeadingPosition);
  connect(filter_, &QLineEdit::textChanged, this, [this] { apply_filter(); });
  const auto take_first = [this] {
    if (const QTreeWidgetItemIterator first(tree_, QTreeWidgetItemIterator::NotHidden); *first)
      tree_->setCurrentItem(*first);
    tree_->setFocus();
  };
  connect(filter_, &QLineEdit::returnPressed, this, take_first);
  new QShortcut(Qt::Key_Down, filter_, this, take_first, Qt::WidgetShortcut);

  tree_->setObjectName("Fields");
  tree_->setAccessibleName("Fields");
  set_role(tree_, "plain");
  tree_->setHeaderHidden(true);
  tree_->setUniformRowHeights(true);
  tree_->setIndentation(12);
  tree_->setTextElideMode(Qt::ElideMiddle);
  connect(tree_, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem* item) {
    if (!item) return;
    tree_->expandItem(item);
    choose(quantity_of(*item));
  });

  expression_->setObjectName("Expression");
  expression_->setPlaceholderText("Add an expression");
  expression_->setToolTip(
      "Such as Y_OH*Y_CH2O, mag(velocity), velocity[0] or log10(\"Mass density\"). Enter shows it.");
  connect(expression_, &QLineEdit::returnPressed, this, [this] { enter_expression(); });
  connect(expression_, &QLineEdit::textEdited, mistake_, &QWidget::hide);
  mistake_->setObjectName("Mistake");
  mistake_->setWordWrap(true);
  mistake_->setAlignment(Qt::AlignTop);
  mistake_->setMaximumHeight(8 * fontMetrics().height());
  mistake_->hide();
  for (QLabel* label : {mistake_, facts_}) label->setMinimumWidth(1);

  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(8, 8, 8, 8);
  for (QWidget* part : QWidgetList{filter_, tree_, mistake_, expression_, facts_}) layout->addWidget(part);
  document.watch([this] { refresh(); });
}

void FieldPanel::focus_filter() {
  filter_->setFocus();
  filter_->selectAll();
}

void FieldPanel::focus_expression() { expression_->setFocus(); }

QTreeWidgetItem* FieldPanel::add_field(const Field& field, const QString& note) {
  const QString name = to_qt(field.name);
  QTreeWidgetItem* item = make_item(field.units.empty() ? name : name + "  [" + to_qt(field.units) + "]", {field.name});
  item->setToolTip(0, plain_tip(item->text(0) + "\n" + note));
  for (int component = 0; field.components > 1 && component < field.components; ++component) {
    item->addChild(make_item(QString("component %1").arg(component), {field.name, component}));
  }
  tree_->addTopLevelItem(item);
  return item;
}

void FieldPanel::refresh() {
  const Description& description = document_.description();
  const QSignalBlocker quiet(tree_);
  facts_->setText(facts_of(description));
  if (source_ != document_.state().source || fields_ != description.fields) {
    source_ = document_.state().source;
    fields_ = description.fields;
    tree_->clear();
    mistake_->hide();
    filter_->clear();
    for (const Field& field : fields_) {
      const QString type = to_qt(std::string(to_string(field.type)));
      add_field(field,
                field.components == 1 ? type : QString("The magnitude of %1 × %2").arg(field.components).arg(type));
    }
  }
  const Quantity& shown = document_.state().colours().quantity;
  if (tree_->currentItem() && quantity_of(*tree_->currentItem()) == shown) return;
  QTreeWidgetItemIterator item(tree_);
  while (*item && quantity_of(**item) != shown) ++item;
  tree_->setCurrentItem(*item ? *item : add_field({shown.field}, "An expression"));
}

void FieldPanel::choose(const Quantity& quantity) {
  mistake_->hide();
  document_.edit([&](State& state) {
    // A surface of the field that was shown goes along to the next.
    Layer* surface = state.layer(LayerKind::isosurface);
    if (surface && surface->quantity == state.colours().quantity && surface->quantity != quantity) {
      surface->quantity = quantity;
      surface->values.clear();
    }
    choose_quantity(state, document_.description(), quantity);
  });
}

void FieldPanel::apply_filter() {
  const QStringList words = filter_->text().split(' ', Qt::SkipEmptyParts);
  for (int row = 0; row < tree_->topLevelItemCount(); ++row) {
    QTreeWidgetItem* item = tree_->topLevelItem(row);
    const auto found = [&](const QString& word) { return item->text(0).contains(word, Qt::CaseInsensitive); };
    item->setHidden(!std::ranges::all_of(words, found));
  }
}

void FieldPanel::enter_expression() {
  const std::string text = expression_->text().trimmed().toStdString();
  if (text.empty()) return;
  try {
    resolve_field(document_.description(), text);
  } catch (const Error& error) {
    mistake_->setText(as_sentence(error.what()));
    mistake_->show();
    return;
  }
  expression_->clear();
  filter_->clear();
  choose({text});
}

}  // namespace idx::viewer
