#include "convert/vtk/calls.hpp"

#include <vtkLogger.h>
#include <vtkNew.h>
#include <vtkObjectFactory.h>
#include <vtkOutputWindow.h>

#include <iostream>
#include <sstream>

#include "idx/error.hpp"

namespace idx::cli {
namespace {

/// Sends VTK's messages where MetaIO's go, without the source line and the object that they come from.
class PlainWindow final : public vtkOutputWindow {
 public:
  static PlainWindow* New() { VTK_STANDARD_NEW_BODY(PlainWindow); }

  void DisplayText(const char* text) override {
    std::string_view message = text;
    message.remove_prefix(message.find('\n') + 1);
    const std::size_t object_end = message.find("): ");
    if (message.starts_with("vtk") && object_end != std::string_view::npos) message.remove_prefix(object_end + 3);
    // VTK cannot read back some of the ranges that it notes beside an array. They do not touch the samples.
    if (!message.starts_with("Error reading InformationKey")) std::cerr << message;
  }
};

class Capture {
 public:
  Capture() : out_(std::cout.rdbuf(&text_)), error_(std::cerr.rdbuf(&text_)) {
    vtkLogger::SetStderrVerbosity(vtkLogger::VERBOSITY_OFF);
    vtkOutputWindow::SetInstance(vtkNew<PlainWindow>());
  }
  ~Capture() {
    std::cout.rdbuf(out_);
    std::cerr.rdbuf(error_);
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  /// The first line.
  std::string message() {
    std::istream lines(&text_);
    std::string line;
    std::getline(lines >> std::ws, line);
    return line.substr(0, line.find_last_not_of(" .!") + 1);
  }

 private:
  std::stringbuf text_;
  std::streambuf* out_;
  std::streambuf* error_;
};

}  // namespace

void call_vtk(const std::function<void()>& work) {
  Capture capture;
  work();
  if (const std::string message = capture.message(); !message.empty()) {
    throw Error(ErrorCode::damaged, "it is damaged or cut short (VTK: " + message + "); write or copy it again");
  }
}

std::optional<ScalarType> scalar_type_from_vtk(int type) {
  switch (type) {
    case VTK_CHAR:  // Signed in files, whatever it is on this machine.
    case VTK_SIGNED_CHAR: return ScalarType::int8;
    case VTK_UNSIGNED_CHAR: return ScalarType::uint8;
    case VTK_SHORT: return ScalarType::int16;
    case VTK_UNSIGNED_SHORT: return ScalarType::uint16;
    case VTK_INT: return ScalarType::int32;
    case VTK_UNSIGNED_INT: return ScalarType::uint32;
    case VTK_LONG: return scalar_type_of<long>();
    case VTK_UNSIGNED_LONG: return scalar_type_of<unsigned long>();
    case VTK_LONG_LONG: return ScalarType::int64;
    case VTK_UNSIGNED_LONG_LONG: return ScalarType::uint64;
    case VTK_ID_TYPE: return scalar_type_of<vtkIdType>();
    case VTK_FLOAT: return ScalarType::float32;
    case VTK_DOUBLE: return ScalarType::float64;
    default: return std::nullopt;
  }
}

}  // namespace idx::cli
