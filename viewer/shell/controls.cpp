#include "shell/controls.hpp"

#include <QButtonGroup>
#include <QComboBox>
#include <QFormLayout>
#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QSlider>
#include <algorithm>
#include <limits>

#include "model/wording.hpp"
#include "scene/colour_map.hpp"

namespace idx::viewer {
namespace {

constexpr int panel_width_in_characters = 40;

QWidget* row_of(const QButtonGroup* group) { return group->button(0)->parentWidget(); }

}  // namespace

Controls::Controls(QWidget* parent)
    : QWidget(parent), form_(new QFormLayout(this)), step_text_(new QLabel), position_text_(new QLabel) {
  setFixedWidth(panel_width_in_characters * fontMetrics().averageCharWidth());
  form_->setContentsMargins(12, 14, 12, 12);
  form_->setVerticalSpacing(10);
  form_->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
  add_data_rows();
  add_view_rows();
  form_->setRowVisible(component_, false);
  setEnabled(false);
}

// The controls report only what the user does: `activated` and `idClicked` by nature, and the sliders because
// set_layer blocks this panel's signals.
void Controls::add_data_rows() {
  field_ = add_list("Field");
  connect(field_, &QComboBox::activated, this, [this](int row) {
    emit edited([&](Layer& layer) {
      layer.field = description_->fields[row].name;
      layer.component = value_or_magnitude;
    });
  });
  component_ = add_list("Component");
  connect(component_, &QComboBox::activated, this,
          [this](int row) { emit edited([&](Layer& layer) { layer.component = value_or_magnitude + row; }); });
  step_ = add_slider("Step", step_text_);
  connect(step_, &QSlider::valueChanged, this,
          [this](int row) { emit edited([&](Layer& layer) { layer.step = description_->steps[row].number; }); });
}

void Controls::add_view_rows() {
  mode_ = add_switch("Mode", {"Slice", "Volume"});
  connect(mode_, &QButtonGroup::idClicked, this, [this](int mode) {
    emit edited([&](Layer& layer) {
      if (std::exchange(layer.mode, static_cast<Mode>(mode)) != static_cast<Mode>(mode)) layer.camera.reset();
    });
  });
  axis_ = add_switch("Axis", {"x", "y", "z"});
  connect(axis_, &QButtonGroup::idClicked, this, [this](int axis) {
    emit edited([&](Layer& layer) {
      if (axis == layer.slice.axis) return;
      layer.slice = middle_slice(*description_, axis);
      layer.camera.reset();
    });
  });
  position_ = add_slider("Position", position_text_);
  connect(position_, &QSlider::valueChanged, this, [this](int offset) {
    emit edited([&](Layer& layer) { layer.slice.index = description_->box.lo[layer.slice.axis] + offset; });
  });
  colour_map_ = add_list("Colours");
  colour_map_->addItem("automatic", QString());
  for (const std::string& name : colour_map_names()) {
    colour_map_->addItem(QString::fromStdString(name), QString::fromStdString(name));
  }
  connect(colour_map_, &QComboBox::activated, this, [this] {
    emit edited([&](Layer& layer) { layer.colour_map = colour_map_->currentData().toString().toStdString(); });
  });
}

QButtonGroup* Controls::add_switch(const QString& label, const QStringList& choices) {
  auto* row = new QWidget;
  auto* layout = new QHBoxLayout(row);
  layout->setContentsMargins({});
  layout->setSpacing(2);
  auto* group = new QButtonGroup(row);
  for (int id = 0; id < choices.size(); ++id) {
    auto* button = new QPushButton(choices[id]);
    button->setObjectName(choices[id]);
    button->setCheckable(true);
    button->setMinimumWidth(1);
    group->addButton(button, id);
    layout->addWidget(button);
  }
  form_->addRow(label, row);
  return group;
}

QComboBox* Controls::add_list(const QString& label) {
  auto* list = new QComboBox;
  list->setObjectName(label);
  list->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  form_->addRow(label, list);
  return list;
}

QSlider* Controls::add_slider(const QString& label, QLabel* value) {
  auto* slider = new QSlider(Qt::Horizontal);
  slider->setObjectName(label);
  slider->setAccessibleName(label);
  form_->addRow(label, value);
  form_->addRow(slider);
  return slider;
}

void Controls::set_dataset(std::shared_ptr<const Description> description) {
  const QSignalBlocker quiet(this);
  description_ = std::move(description);
  field_->clear();
  for (const Field& field : description_->fields) field_->addItem(QString::fromStdString(field.name));
  step_->setMaximum(static_cast<int>(description_->steps.size()) - 1);
  step_->setEnabled(step_->maximum() > 0);
  row_of(mode_)->setEnabled(!flat_axis(*description_));
  setEnabled(true);
}

void Controls::set_layer(const Layer& layer) {
  const QSignalBlocker quiet(this);
  const Field& field = description_->field(layer.field);
  field_->setCurrentIndex(static_cast<int>(&field - description_->fields.data()));
  if (component_->count() != field.components + 1) {
    component_->clear();
    component_->addItem("magnitude");
    for (int component = 0; component < field.components; ++component) component_->addItem(QString::number(component));
  }
  component_->setCurrentIndex(layer.component - value_or_magnitude);
  form_->setRowVisible(component_, field.components > 1);

  const StepEntry& step = description_->step(layer.step);
  step_->setValue(static_cast<int>(&step - description_->steps.data()));
  step_text_->setText(QString::fromStdString(step_text(step)));

  mode_->button(static_cast<int>(layer.mode))->setChecked(true);
  const auto [axis, index] = layer.slice;
  axis_->button(axis)->setChecked(true);
  const std::int64_t planes = description_->box.size()[axis];
  position_->setMaximum(static_cast<int>(std::min<std::int64_t>(planes - 1, std::numeric_limits<int>::max())));
  position_->setValue(static_cast<int>(index - description_->box.lo[axis]));
  position_text_->setText(QString::fromStdString(plane_text(*description_, layer.slice)));
  const bool movable = layer.mode == Mode::slice && !flat_axis(*description_);
  for (QWidget* widget : std::initializer_list<QWidget*>{row_of(axis_), position_, position_text_}) {
    widget->setEnabled(movable);
  }
  colour_map_->setCurrentIndex(colour_map_->findData(QString::fromStdString(layer.colour_map)));
}

}  // namespace idx::viewer
