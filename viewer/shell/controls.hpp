#pragma once

#include <QWidget>
#include <functional>
#include <memory>

#include "model/state.hpp"

class QButtonGroup;
class QComboBox;
class QFormLayout;
class QLabel;
class QSlider;

namespace idx::viewer {

using LayerEdit = std::function<void(Layer&)>;

/// The panel that edits a layer. It keeps no state of its own.
class Controls : public QWidget {
  Q_OBJECT

 public:
  explicit Controls(QWidget* parent);

  void set_dataset(std::shared_ptr<const Description> description);
  /// For a layer of the dataset that was set last.
  void set_layer(const Layer& layer);

 signals:
  void edited(const idx::viewer::LayerEdit& edit);

 private:
  void add_data_rows();
  void add_view_rows();
  QButtonGroup* add_switch(const QString& label, const QStringList& choices);
  QComboBox* add_list(const QString& label);
  QSlider* add_slider(const QString& label, QLabel* value);

  std::shared_ptr<const Description> description_;
  QFormLayout* form_;
  QLabel* step_text_;
  QLabel* position_text_;
  QComboBox* field_ = nullptr;
  QComboBox* component_ = nullptr;
  QSlider* step_ = nullptr;
  QButtonGroup* mode_ = nullptr;
  QButtonGroup* axis_ = nullptr;
  QSlider* position_ = nullptr;
  QComboBox* colour_map_ = nullptr;
};

}  // namespace idx::viewer
