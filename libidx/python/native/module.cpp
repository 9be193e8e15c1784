#include "module.hpp"

#include "idx/find.hpp"
#include "idx/options.hpp"
#include "idx/version.hpp"
#include "idx/writer.hpp"

namespace idx::python {
namespace {

template <class Byte>
StridedArray<Byte> memory_of(const nb::handle& array, int flags) {
  const ScalarType type = parse_scalar_type(nb::cast<std::string>(array.attr("dtype").attr("name")));
  // Unlike nanobind's arrays, buffers count strides in bytes, as a member of a packed record needs.
  Py_buffer view;
  if (PyObject_GetBuffer(array.ptr(), &view, flags) != 0) throw nb::python_error();
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> releasing(&view, PyBuffer_Release);
  if (view.ndim != 4) throw Error(ErrorCode::internal, "an array lacks some of the axes z, y, x and component");
  return {.first = static_cast<Byte*>(view.buf),
          .type = type,
          .size = {view.shape[2], view.shape[1], view.shape[0]},
          .components = static_cast<int>(view.shape[3]),
          .strides = {view.strides[2], view.strides[1], view.strides[0]},
          .component_stride = view.strides[3]};
}

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::runtime_error&) {
    // On macOS a module's hidden symbols make its idx::Error another type than the library's, so the library looks.
    const Error error = current_error();
    const nb::object type = nb::module_::import_("libidx._errors").attr("BY_CODE")[nb::int_(int(error.code()))];
    PyErr_SetObject(type.ptr(), nb::cast(std::string(error.what())).ptr());
  }
}

void bind_choices(nb::module_& module) {
  nb::enum_<OnMissing>(module, "OnMissing")
      .value("automatic", OnMissing::automatic)
      .value("error", OnMissing::error)
      .value("fill", OnMissing::fill)
      .value("coarser", OnMissing::coarser);
  nb::enum_<OnDamage>(module, "OnDamage").value("error", OnDamage::error).value("fill", OnDamage::fill);
  nb::enum_<OnExisting>(module, "OnExisting")
      .value("error", OnExisting::error)
      .value("append", OnExisting::append)
      .value("replace", OnExisting::replace);
  nb::enum_<Centring>(module, "Centring").value("node", Centring::node).value("cell", Centring::cell);
  nb::enum_<StepState>(module, "StepState")
      .value("online", StepState::online)
      .value("offline", StepState::offline)
      .value("damaged", StepState::damaged);
  nb::enum_<FindKind>(module, "FindKind")
      .value("max", FindKind::max)
      .value("min", FindKind::min)
      .value("nan", FindKind::nan)
      .value("above", FindKind::above)
      .value("below", FindKind::below);
}

nb::dict help_record(const OptionHelp& help) {
  return record("key", std::string(help.key), "values", std::string(help.values), "meaning", std::string(help.meaning),
                "reread", help.reread);
}

}  // namespace

SharedObject share(const nb::object& object) {
  return {new nb::object(object), [](const nb::object* held) {
            const nb::gil_scoped_acquire acquired;
            delete held;
          }};
}

Error error_of(const nb::handle& exception) {
  if (!nb::isinstance(exception, nb::module_::import_("libidx._errors").attr("Error"))) {
    return {ErrorCode::internal, nb::cast<std::string>(nb::repr(exception))};
  }
  return {static_cast<ErrorCode>(nb::cast<int>(exception.attr("code"))), nb::cast<std::string>(nb::str(exception))};
}

StridedArray<const std::byte> readable(const nb::handle& array) {
  return memory_of<const std::byte>(array, PyBUF_STRIDED_RO);
}

StridedArray<std::byte> writable(const nb::handle& array) { return memory_of<std::byte>(array, PyBUF_STRIDED); }

}  // namespace idx::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): the macro's.
  using namespace idx::python;
  // Objects that a script still holds at its end are no leak to tell its user about.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raise_in_python);
  module.def("version", [] { return std::string(idx::version()); });
  module.def("option_help", [] { return list_of(idx::option_help(), help_record); });
  bind_choices(module);
  bind_reading(module);
  bind_writing(module);
}
