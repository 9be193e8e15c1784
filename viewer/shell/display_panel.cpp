#include "shell/display_panel.hpp"

#include <QCheckBox>
#include <QComboBox>
#include <QCompleter>
#include <QPushButton>
#include <QScrollArea>
#include <QSlider>
#include <QToolButton>
#include <QVBoxLayout>
#include <algorithm>

#include "shell/document.hpp"
#include "shell/opacity_editor.hpp"
#include "shell/widgets.hpp"

namespace idx::viewer {
namespace {

constexpr int slider_steps = 1000;
constexpr int most_contours = 40;

/// For a callback that changes one layer with the value that it gets.
template <class Value, class Change>
std::function<void(Value)> editing(Document& document, LayerKind kind, Change change, const char* gesture = "") {
  return [&document, kind, change, gesture](Value value) {
    document.edit([&](State& state) { change(ensure_layer(state, kind), value); }, gesture);
  };
}

QComboBox* make_map_list(Document& document, LayerKind kind) {
  const std::vector<std::string> names = colour_map_names();
  const auto choose = [names](Layer& layer, int row) { layer.colouring.map = row == 0 ? "" : names[row - 1]; };
  QComboBox* list = make_list({"automatic"}, editing<int>(document, kind, choose));
  list->setIconSize({52, 12});
  for (const std::string& name : names) {
    list->addItem(QPixmap::fromImage(colour_strip(ColourMap({.map = name})).scaled(2 * list->iconSize())), to_qt(name));
  }
  list->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  list->setToolTip("Automatic is a diverging map for values of both signs, and viridis for others");
  document.watch([&document, kind, list] {
    const Layer* layer = document.state().layer(kind);
    list->setCurrentIndex(layer ? std::max(0, list->findText(to_qt(layer->colouring.map))) : 0);
  });
  return list;
}

/// Lists the fields, and takes any expression. With `none`, that entry and an empty text give an empty field.
QComboBox* make_field_list(Document& document, const QString& none, const std::function<void(const Quantity&)>& chosen,
                           const std::function<Quantity()>& current) {
  QComboBox* list = make_list({}, [](int) {});
  list->setEditable(true);
  list->setInsertPolicy(QComboBox::NoInsert);
  list->completer()->setFilterMode(Qt::MatchContains);
  list->completer()->setCompletionMode(QCompleter::PopupCompletion);
  list->lineEdit()->setPlaceholderText(none);
  list->setToolTip("A field, or an expression such as mag(velocity)");
  const auto enter = [list, none, chosen] {
    const QString text = list->currentText();
    list->lineEdit()->setModified(false);
    chosen({text == none ? "" : text.toStdString()});
  };
  QObject::connect(list, &QComboBox::activated, list, enter);
  QObject::connect(list->lineEdit(), &QLineEdit::returnPressed, list, enter);
  document.watch([&document, list, none, current, fields = std::vector<Field>()]() mutable {
    if (fields != document.description().fields) {
      fields = document.description().fields;
      QStringList names(none.isEmpty() ? 0 : 1, none);
      for (const Field& field : fields) names.push_back(to_qt(field.name));
      list->clear();
      list->addItems(names);
    }
    const auto [field, component] = current();
    const QString text = to_qt(field) + (component == value_or_magnitude ? "" : QString("[%1]").arg(component));
    if (!list->lineEdit()->isModified() && list->currentText() != text) list->setEditText(text);
  });
  return list;
}

/// Of the layer's own quantity, whose values do not suit another.
QComboBox* make_field_list(Document& document, LayerKind kind) {
  const auto choose = [](Layer& layer, const Quantity& quantity) {
    if (std::exchange(layer.quantity, quantity) != quantity) layer.values.clear();
  };
  return make_field_list(document, {}, editing<const Quantity&>(document, kind, choose), [&document, kind] {
    const Layer* layer = document.state().layer(kind);
    return layer ? layer->quantity : Quantity{};
  });
}

Colouring colouring_of(const Document& document, LayerKind kind) {
  const Layer* layer = document.state().layer(kind);
  return layer ? layer->colouring : Colouring{};
}

/// What a layer takes its colours from.
const Input* colour_input(const Document& document, LayerKind kind) {
  return document.input(kind == LayerKind::colours ? Role::colours : Role::surface_colours);
}

Range shown_range(const Document& document, LayerKind kind) {
  const Colouring colouring = colouring_of(document, kind);
  const Input* input = colour_input(document, kind);
  if (colouring.range == RangeMode::fixed || !input) return colouring.fixed;
  return input->scale.range();
}

void add_range_rows(Document& document, LayerKind kind, Section* section) {
  const auto choose = [&document](Layer& layer, int mode) {
    const Range shown = shown_range(document, layer.kind);
    layer.colouring.range = static_cast<RangeMode>(mode);
    if (layer.colouring.range == RangeMode::fixed && shown.min < shown.max) layer.colouring.fixed = shown;
  };
  Choice* mode = section->add("Range", new Choice({"Step", "All", "Fixed"}, editing<int>(document, kind, choose)),
                              "The range of this step, of all steps, or the one below");
  // An end that is typed past the other takes that along, so that they can be typed in any order.
  const auto end_edit = [&document, kind](const QString& name, bool upper) {
    const auto fix = [&document, upper](Layer& layer, double value) {
      Range range = shown_range(document, layer.kind);
      const double span = range.min < range.max ? range.max - range.min : 1;
      (upper ? range.max : range.min) = value;
      if (!(range.min < range.max)) range = upper ? Range{value - span, value} : Range{value, value + span};
      layer.colouring.range = RangeMode::fixed;
      layer.colouring.fixed = range;
    };
    return new NumberEdit(name, editing<double>(document, kind, fix));
  };
  NumberEdit* low = end_edit("Minimum value", false);
  NumberEdit* high = end_edit("Maximum value", true);
  section->add(" ", make_row({low, high}), "Typing an end fixes the range");
  document.watch([=, &document] {
    const Range range = shown_range(document, kind);
    mode->set_current(static_cast<int>(colouring_of(document, kind).range));
    low->set_value(range.min, range.max - range.min);
    high->set_value(range.max, range.max - range.min);
  });
}

Section* make_colour_section(Document& document, LayerKind kind, const QString& title) {
  auto* section = new Section(title);
  QComboBox* maps = make_map_list(document, kind);
  maps->setObjectName("Colour map");
  QToolButton* reverse = make_tool("reverse", "Reverse the colours", [&document, kind] {
    document.edit([kind](State& state) { ensure_layer(state, kind).colouring.reversed ^= true; });
  });
  reverse->setCheckable(true);
  section->add("Map", make_row({maps, reverse}));
  const auto set_scale = [](Layer& layer, int scale) { layer.colouring.scale = static_cast<Scale>(scale); };
  Choice* scale =
      section->add("Scale", new Choice({"Linear", "Log", "Symlog"}, editing<int>(document, kind, set_scale)),
                   "The symmetric log shows both signs, and is linear near zero");
  const auto set_width = [](Layer& layer, double width) { layer.colouring.linear_width = std::abs(width); };
  NumberEdit* width =
      section->add("Linear ±", new NumberEdit("Linear width", editing<double>(document, kind, set_width)),
                   "The scale is linear within this distance of zero. 0 chooses one that suits the range.");
  add_range_rows(document, kind, section);
  QCheckBox* rgb = section->add({}, make_check("Show as an RGB image", "The components are red, green, blue and alpha",
                                               editing<bool>(document, kind, [](Layer& layer, bool on) {
                                                 layer.rgb = on;
                                                 layer.quantity.component = value_or_magnitude;
                                               })));
  document.watch([=, &document] {
    const Colouring colouring = colouring_of(document, kind);
    const Input* input = colour_input(document, kind);
    reverse->setChecked(colouring.reversed);
    scale->set_current(static_cast<int>(colouring.scale));
    width->set_value(input ? input->scale.linear_width() : colouring.linear_width);
    section->show_row(width, colouring.scale == Scale::symmetric_log);
    rgb->setChecked(document.state().colours().rgb);
    const int components = input && kind == LayerKind::colours ? input->field.components : 1;
    section->show_row(rgb, document.state().layout != Layout::volume && (components == 3 || components == 4));
  });
  return section;
}

Section* make_contour_section(Document& document) {
  constexpr LayerKind kind = LayerKind::contours;
  auto* section = new Section("Contours");
  QCheckBox* shown =
      section->add({}, make_check("Show contour lines", "Of this field or of another",
                                  editing<bool>(document, kind, [](Layer& layer, bool on) { layer.visible = on; })));
  QComboBox* field = section->add("Field", make_field_list(document, kind));
  field->setObjectName("Contour field");
  const auto set_count = [](Layer& layer, int count) {
    layer.count = count;
    layer.values.clear();
  };
  QSlider* count =
      section->add("Lines", make_slider(most_contours, editing<int>(document, kind, set_count, "contours")),
                   "So many evenly spaced values");
  count->setMinimum(1);
  QLineEdit* values = section->add("Values", new QLineEdit, "Numbers, with spaces between them");
  values->setObjectName("Contour values");
  const auto set_values = editing<QString>(document, kind, [](Layer& layer, const QString& text) {
    layer.values.clear();
    for (const QString& word : with_decimal_points(text).replace(',', ' ').split(' ', Qt::SkipEmptyParts)) {
      bool valid = false;
      layer.values.push_back(word.toDouble(&valid));
      if (!valid) throw Error(ErrorCode::invalid_argument, "'" + word.toStdString() + "' is not a number");
    }
  });
  QObject::connect(values, &QLineEdit::editingFinished, values, [=] {
    if (!values->isModified()) return;
    values->setModified(false);
    set_values(values->text());
  });
  document.watch([=, &document] {
    const Layer* layer = document.state().visible_layer(kind);
    shown->setChecked(layer != nullptr);
    for (QWidget* row : QWidgetList{field, count, values}) section->show_row(row, layer != nullptr);
    if (!layer) return;
    count->setValue(layer->count);
    QStringList words;
    for (const double value : layer->values)
      words.push_back(QString::number(value, 'g', QLocale::FloatingPointShortest));
    if (!values->isModified() && values->text() != words.join(", ")) values->setText(words.join(", "));
    values->setPlaceholderText(QString("%1, evenly spaced").arg(layer->count));
  });
  return section;
}

Section* make_volume_section(Document& document) {
  constexpr LayerKind kind = LayerKind::colours;
  auto* section = new Section("Volume");
  const auto choose = [](Layer& layer, int style) {
    layer.visible = style != 2;
    if (layer.visible) layer.blend = static_cast<Blend>(style);
  };
  Choice* style = section->add({}, new Choice({"Blend", "Maximum", "Hidden"}, editing<int>(document, kind, choose)),
                               "Blends the values along each ray, or shows their maximum");
  OpacityEditor* editor = section->add({}, new OpacityEditor(document));
  QCheckBox* lighting = make_check("Lighting", "Shades the volume where its values change",
                                   editing<bool>(document, kind, [](Layer& layer, bool on) { layer.lighting = on; }));
  QPushButton* reset = make_button(
      "Reset opacity", [&document] { document.edit([](State& state) { state.colours().opacity.clear(); }); });
  reset->setToolTip("Back to an opacity that suits each step's values");
  QWidget* options = section->add({}, make_row({lighting, nullptr, reset}));
  document.watch([=, &document] {
    const Layer& layer = document.state().colours();
    style->set_current(layer.visible ? static_cast<int>(layer.blend) : 2);
    for (QWidget* row : QWidgetList{editor, options})
      section->show_row(row, layer.visible && layer.blend == Blend::composite);
    lighting->setChecked(layer.lighting);

    reset->setEnabled(!layer.opacity.empty());
  });
  return section;
}

Section* make_surface_section(Document& document) {
  constexpr LayerKind kind = LayerKind::isosurface;
  auto* section = new Section("Isosurface");
  const auto toggle = [&document](bool on) {
    document.edit([on](State& state) {
      ensure_layer(state, LayerKind::isosurface).visible = on;
      state.colours().visible = !on;
    });
  };
  QCheckBox* shown =
      section->add({}, make_check("Show an isosurface", "It hides the volume; choose Blend to see both", toggle));
  QComboBox* field = section->add("Field", make_field_list(document, kind));
  field->setObjectName("Surface field");
  const auto set_value =
      editing<double>(document, kind, [](Layer& layer, double value) { layer.values = {value}; }, "isovalue");
  auto* value = new NumberEdit("Isovalue", set_value);
  value->setFixedWidth(value->fontMetrics().horizontalAdvance("0.0000000") + 16);
  QSlider* slider = make_slider(slider_steps, [&document, set_value](int place) {
    const Input* input = document.input(Role::surface);
    if (!input || input->values.range.empty()) return;
    set_value(ValueScale(input->values.range).value(1.0 * place / slider_steps));
  });
  QWidget* level = section->add("Value", make_row({slider, value}));
  const auto colour = [](Layer& layer, const Quantity& by) {
    layer.coloured_by = by.field.empty() ? std::nullopt : std::optional(by);
  };
  QComboBox* colour_by = section->add(
      "Colour", make_field_list(document, "one colour", editing<const Quantity&>(document, kind, colour), [&document] {
        const Layer* layer = document.state().layer(LayerKind::isosurface);
        return layer ? layer->coloured_by.value_or(Quantity{}) : Quantity{};
      }));

  document.watch([=, &document] {
    const Layer* layer = document.state().visible_layer(kind);
    shown->setChecked(layer != nullptr);
    for (QWidget* row : QWidgetList{field, level, colour_by}) section->show_row(row, layer != nullptr);

    const Input* input = document.input(Role::surface);
    const std::vector<double> levels = layer && input ? levels_for(*layer, input->values) : std::vector<double>();
    if (levels.empty()) return;
    const Range& range = input->values.range;
    value->set_value(levels.front(), range.max - range.min);
    slider->setValue(qRound(slider_steps * ValueScale(range).fraction(levels.front())));
  });
  return section;
}

}  // namespace

QWidget* make_display_panel(Document& document) {
  Section* slice = make_slice_section(document);
  Section* contours = make_contour_section(document);
  Section* colours = make_colour_section(document, LayerKind::colours, "Colours");
  Section* volume = make_volume_section(document);
  Section* surface = make_surface_section(document);
  Section* surface_colours = make_colour_section(document, LayerKind::isosurface, "Isosurface colours");
  Section* crop = make_crop_section(document);
  auto* sections = new QWidget;
  auto* layout = new QVBoxLayout(sections);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  for (Section* section :
       {slice, colours, volume, surface, surface_colours, crop, contours, make_shape_section(document)})
    layout->addWidget(section);
  layout->addStretch();
  document.watch([=, &document] {
    const State& state = document.state();
    const Layer* isosurface = state.visible_layer(LayerKind::isosurface);
    for (Section* section : {slice, contours}) section->setVisible(state.layout != Layout::volume);
    for (Section* section : {volume, surface, crop}) section->setVisible(state.layout != Layout::slice);
    colours->setVisible(state.layout != Layout::volume || state.colours().visible);
    surface_colours->setVisible(state.layout != Layout::slice && isosurface && isosurface->coloured_by);
  });

  auto* panel = new QScrollArea;
  panel->setWidget(sections);
  panel->setWidgetResizable(true);
  panel->setFocusPolicy(Qt::NoFocus);
  panel->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  return panel;
}

}  // namespace idx::viewer
