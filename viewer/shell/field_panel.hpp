#pragma once

#include <QWidget>
#include <vector>

#include "model/state/state.hpp"

class QLabel;
class QLineEdit;
class QTreeWidget;
class QTreeWidgetItem;

namespace idx::viewer {

class Document;

/// Lists the fields, their components and the expressions typed so far, and puts the chosen one into the colours.
class FieldPanel : public QWidget {
 public:
  explicit FieldPanel(Document& document);

  void focus_filter();
  void focus_expression();

 private:
  void refresh();
  QTreeWidgetItem* add_field(const Field& field, const QString& note);
  void choose(const Quantity& quantity);
  void apply_filter();
  void enter_expression();

  Document& document_;
  QLineEdit* filter_;
  QTreeWidget* tree_;
  QLineEdit* expression_;
  QLabel* mistake_;
  QLabel* facts_;
  SourceAddress source_;
  std::vector<Field> fields_;
};

}  // namespace idx::viewer
