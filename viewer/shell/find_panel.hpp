#pragma once

#include <QWidget>

#include "model/answers/questions.hpp"

class QComboBox;
class QLabel;
class QProgressBar;
class QPushButton;
class QTreeWidget;

namespace idx::viewer {

class Choice;
class Document;
class NumberEdit;
class Section;
class ShortLabel;

/// Searches the colours' quantity, lists the matches, and flies to the one that is chosen.
class FindPanel : public QWidget {
 public:
  explicit FindPanel(Document& document);

 private:
  void add_form();
  void refresh();
  void start();
  void finish(const QString& summary, const char* role = "faint");
  void show_result(FindResult result);
  void fly_to_match(int row);

  Document& document_;
  Section* form_;
  ShortLabel* field_ = nullptr;
  QComboBox* kind_ = nullptr;
  NumberEdit* threshold_ = nullptr;
  Choice* scope_ = nullptr;
  QPushButton* button_ = nullptr;
  QProgressBar* progress_;
  QLabel* summary_;
  QTreeWidget* matches_;
  QPushButton* save_;

  SourceAddress source_;
  int epoch_ = 0;
  Quantity named_;     ///< By `field_`.
  Quantity searched_;  ///< The result stays when another is shown.
  std::string searched_name_;
  FindResult result_;
  Ticket ticket_;
};

}  // namespace idx::viewer
