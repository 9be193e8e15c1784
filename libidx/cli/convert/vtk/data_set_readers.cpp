// VTK's XML and legacy files.

#include <vtkDataArraySelection.h>
#include <vtkDataSet.h>
#include <vtkDataSetReader.h>
#include <vtkExtentSplitter.h>
#include <vtkFieldData.h>
#include <vtkNew.h>
#include <vtkStringArray.h>
#include <vtkXMLDataElement.h>
#include <vtkXMLDataParser.h>
#include <vtkXMLFileReadTester.h>
#include <vtkXMLImageDataReader.h>
#include <vtkXMLPImageDataReader.h>
#include <vtkXMLPRectilinearGridReader.h>
#include <vtkXMLRectilinearGridReader.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "convert/vtk/calls.hpp"
#include "convert/vtk/data_set.hpp"
#include "convert/vtk/stored.hpp"
#include "idx/error.hpp"

namespace idx::cli {
namespace {

using Reader = vtkSmartPointer<vtkXMLReader>;

[[noreturn]] void refuse_kind() {
  throw Error(ErrorCode::unsupported,
              "it holds no VTK image or rectilinear grid; for another kind of mesh, resample it onto one of those");
}

Reader reader_for(const char* path) {
  const vtkNew<vtkXMLFileReadTester> tester;
  tester->SetFileName(path);
  call_vtk([&] { tester->TestReadFile(); });
  if (tester->GetFileDataType() == nullptr) {
    throw Error(ErrorCode::damaged, "it does not begin as a VTK XML file does; check its name");
  }
  const std::string kind = tester->GetFileDataType();
  if (kind == "ImageData") return vtkSmartPointer<vtkXMLImageDataReader>::New();
  if (kind == "RectilinearGrid") return vtkSmartPointer<vtkXMLRectilinearGridReader>::New();
  if (kind == "PImageData") return vtkSmartPointer<vtkXMLPImageDataReader>::New();
  if (kind == "PRectilinearGrid") return vtkSmartPointer<vtkXMLPRectilinearGridReader>::New();
  refuse_kind();
}

/// What the pieces cover. VTK would make up the rest of the whole extent, as when one piece of a .pvti file is opened.
Extent covered_extent(vtkXMLDataElement& root) {
  vtkXMLDataElement* const grid = root.FindNestedElementWithName(root.GetAttribute("type"));
  const vtkNew<vtkExtentSplitter> splitter;
  std::optional<Extent> bounds;
  for (int i = 0; grid != nullptr && i < grid->GetNumberOfNestedElements(); ++i) {
    Extent piece{};
    if (grid->GetNestedElement(i)->GetVectorAttribute("Extent", 6, piece.data()) != 6) continue;
    if (piece[0] > piece[1] || piece[2] > piece[3] || piece[4] > piece[5]) continue;
    splitter->AddExtentSource(i, 0, piece.data());
    if (!bounds) bounds = piece;
    for (int end = 0; end < 6; end += 2) {
      (*bounds)[end] = std::min((*bounds)[end], piece[end]);
      (*bounds)[end + 1] = std::max((*bounds)[end + 1], piece[end + 1]);
    }
  }
  if (bounds) splitter->AddExtent(bounds->data());
  if (!bounds || splitter->ComputeSubExtents() == 0) {
    throw Error(ErrorCode::damaged, "its pieces do not fill a box; write it again, with all of them");
  }
  return *bounds;
}

/// VTK stops at a decimal comma, which programs write under some locales, and silently takes what it has or a default.
void check_placement(vtkXMLDataElement& grid) {
  for (const auto& [name, count] : {std::pair{"Origin", 3}, {"Spacing", 3}, {"Direction", 9}}) {
    const char* const text = grid.GetAttribute(name);
    std::array<double, 9> numbers{};
    if (text == nullptr || (!std::strchr(text, ',') && grid.GetVectorAttribute(name, count, numbers.data()) == count)) {
      continue;
    }
    throw Error(ErrorCode::damaged, std::string("its ") + name + " is not " + std::to_string(count) +
                                        " numbers with decimal points; correct it, or write it under the C locale");
  }
}

/// In an array of text, VTK reads -inf as inf. Its parser keeps no text, so this looks at the file.
void check_infinities(const std::filesystem::path& path) {
  std::ifstream stream(path, std::ios::binary);
  for (std::string word; stream >> word && word.find("<AppendedData") == std::string::npos;) {
    const std::string_view value = std::string_view(word).substr(word.starts_with('-') ? 0 : word.find('>') + 1);
    if (value.starts_with("-inf") || value.starts_with("-Inf") || value.starts_with("-INF")) {
      throw Error(ErrorCode::unsupported, "it has -inf as text, which VTK would read as inf; save it as binary");
    }
  }
}

void check_piece(const std::filesystem::path& path, const std::string& name) {
  if (tail_of(path).find("</VTKFile>") == std::string::npos) {
    throw Error(ErrorCode::damaged, "its piece " + name + " is cut short; write or copy it again");
  }
  check_infinities(path);
}

/// VTK takes a part of an uncompressed array for all of it, so the file and its pieces must have their closing tags.
void check_whole(const std::filesystem::path& path, vtkXMLDataElement& root) {
  if (tail_of(path).find("</VTKFile>") == std::string::npos) {
    throw Error(ErrorCode::damaged, "it is cut short, before </VTKFile>; write or copy it again");
  }
  vtkXMLDataElement* const grid = root.FindNestedElementWithName(root.GetAttribute("type"));
  if (grid == nullptr) return;
  check_placement(*grid);
  check_infinities(path);
  for (int i = 0; i < grid->GetNumberOfNestedElements(); ++i) {
    const char* const piece = grid->GetNestedElement(i)->GetAttribute("Source");
    if (piece != nullptr) check_piece(path.parent_path() / piece, piece);
  }
}

/// If text ends in the middle of a number, VTK makes up the rest of the array. After a line's end, it notices.
void end_last_line(vtkDataSetReader& reader, const std::string& path) {
  if (reader.GetFileType() != VTK_ASCII || std::isspace(static_cast<unsigned char>(tail_of(path).back())) != 0) return;
  const std::string text = content_of({path}) + "\n";
  if (text.size() > VTK_INT_MAX) throw Error(ErrorCode::damaged, "its last line is cut short; write or copy it again");
  reader.SetBinaryInputString(text.data(), static_cast<int>(text.size()));
  reader.ReadFromInputStringOn();
}

vtkDataSet& load(const Reader& reader, const Extent& extent) {
  call_vtk([&] { reader->UpdateExtent(extent.data()); });
  return *reader->GetOutputAsDataSet();
}

vtkSmartPointer<vtkDataSet> copy_of(vtkDataSet& data) {
  const auto copy = vtk::TakeSmartPointer(data.NewInstance());
  copy->ShallowCopy(&data);
  return copy;
}

/// A null name leaves none.
void select_only(vtkDataArraySelection& selection, const std::string* name) {
  for (int i = 0; i < selection.GetNumberOfArrays(); ++i) {
    selection.SetArraySetting(selection.GetArrayName(i), name != nullptr && *name == selection.GetArrayName(i));
  }
}

/// Of the point and cell arrays below `element` that hold text or bits.
void find_other_arrays(vtkXMLDataElement& element, std::vector<ArrayName>& found) {
  const std::string_view tag = element.GetName();
  for (int i = 0; i < element.GetNumberOfNestedElements(); ++i) {
    vtkXMLDataElement& child = *element.GetNestedElement(i);
    const char* const name = child.GetAttribute("Name");
    int type = 0;
    if (!tag.ends_with("PointData") && !tag.ends_with("CellData")) {
      find_other_arrays(child, found);
    } else if (name && child.GetWordTypeAttribute("type", type) && !scalar_type_from_vtk(type)) {
      found.push_back({tag.ends_with("CellData") ? Centring::cell : Centring::node, name});
    }
  }
}

/// All arrays on the first cell. VTK crashes on a part of an array of text, so empty ones stand in for those.
vtkSmartPointer<vtkDataSet> load_corner(const Reader& reader, const Extent& whole) {
  std::vector<ArrayName> others;
  call_vtk([&] { find_other_arrays(*reader->GetXMLParser()->GetRootElement(), others); });
  for (const auto& [centring, name] : others) {
    (centring == Centring::cell ? reader->GetCellDataArraySelection() : reader->GetPointDataArraySelection())
        ->DisableArray(name.c_str());
  }
  Extent first_cell = whole;
  for (int end = 0; end < 6; end += 2) first_cell[end + 1] = whole[end] + (whole[end] < whole[end + 1] ? 1 : 0);
  auto corner = copy_of(load(reader, first_cell));
  for (const auto& [centring, name] : others) {
    const vtkNew<vtkStringArray> empty;
    empty->SetName(name.c_str());
    corner->GetAttributesAsFieldData(centring == Centring::cell ? vtkDataObject::CELL : vtkDataObject::POINT)
        ->AddArray(empty);
  }
  return corner;
}

/// Reads only the array and the box that are asked for.
std::unique_ptr<GridFile> open_streamed(const Reader& reader, const Extent& whole) {
  const auto corner = load_corner(reader, whole);
  select_only(*reader->GetPointDataArraySelection(), nullptr);
  select_only(*reader->GetCellDataArraySelection(), nullptr);
  return open_data_set(load(reader, whole), *corner, [reader](const ArrayName& array, const Extent& extent) -> auto& {
    select_only(*reader->GetPointDataArraySelection(), array.centring == Centring::node ? &array.name : nullptr);
    select_only(*reader->GetCellDataArraySelection(), array.centring == Centring::cell ? &array.name : nullptr);
    return load(reader, extent);
  });
}

std::unique_ptr<GridFile> open_loaded(const vtkSmartPointer<vtkDataSet>& data) {
  return open_data_set(*data, *data, [data](const ArrayName&, const Extent&) -> auto& { return *data; });
}

}  // namespace

extern "C" GridFile* idx_open_vtk_xml(const char* path) {
  const Reader reader = reader_for(path);
  reader->SetFileName(path);
  call_vtk([&] { reader->UpdateInformation(); });
  if (reader->GetNumberOfTimeSteps() > 1) {
    throw Error(ErrorCode::unsupported, "it holds several times; write a file for each, and convert them together");
  }
  vtkXMLDataElement& root = *reader->GetXMLParser()->GetRootElement();
  check_whole(path, root);
  const Extent whole = covered_extent(root);
  // Arrays that stand inside the XML would be parsed again for each read.
  const bool streams = root.FindNestedElementWithName("AppendedData") != nullptr || root.GetAttribute("type")[0] == 'P';
  return (streams ? open_streamed(reader, whole) : open_loaded(copy_of(load(reader, whole)))).release();
}

extern "C" GridFile* idx_open_vtk_legacy(const char* path) {
  const vtkNew<vtkDataSetReader> reader;
  reader->SetFileName(path);
  int kind = -1;
  call_vtk([&] { kind = reader->ReadOutputType(); });
  if (kind != VTK_STRUCTURED_POINTS && kind != VTK_RECTILINEAR_GRID) refuse_kind();
  end_last_line(*reader, path);
  reader->ReadAllScalarsOn();
  reader->ReadAllColorScalarsOn();
  reader->ReadAllVectorsOn();
  reader->ReadAllNormalsOn();
  reader->ReadAllTensorsOn();
  reader->ReadAllTCoordsOn();
  reader->ReadAllFieldsOn();
  call_vtk([&] { reader->Update(); });
  return open_loaded(copy_of(*reader->GetOutput())).release();
}

}  // namespace idx::cli
