// pytextdet._core: the ops on NumPy arrays. pytextdet.ops checks shapes and types first.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include "expand.h"
#include "label.h"
#include "measure.h"

namespace py = pybind11;

namespace {

template <typename T>
using Array = py::array_t<T, py::array::c_style>;

const uint8_t* bytes(const Array<bool>& mask) {
  return reinterpret_cast<const uint8_t*>(mask.data());
}

// Calls op(offset, height, width, labels) for each image of a batch, without the GIL.
template <typename Op>
Array<int32_t> label_batch(const Array<bool>& like, Op op) {
  const py::ssize_t count = like.shape(0), height = like.shape(1), width = like.shape(2);
  Array<int32_t> labels({count, height, width});
  int32_t* out = labels.mutable_data();
  {
    py::gil_scoped_release release;
    for (py::ssize_t i = 0; i < count; ++i) {
      const py::ssize_t offset = i * height * width;
      op(offset, static_cast<int32_t>(height), static_cast<int32_t>(width), out + offset);
    }
  }
  return labels;
}

Array<int32_t> label_components(const Array<bool>& mask) {
  return label_batch(mask, [in = bytes(mask)](auto offset, auto height, auto width, auto out) {
    pytextdet::label_components(in + offset, height, width, out);
  });
}

Array<int32_t> expand_kernels_bfs(const Array<bool>& kernels, const Array<bool>& text) {
  const uint8_t *seeds = bytes(kernels), *within = bytes(text);
  return label_batch(text, [=](auto offset, auto height, auto width, auto out) {
    pytextdet::expand_kernels_bfs(seeds + offset, within + offset, height, width, out);
  });
}

template <typename T>
Array<T> to_array(const std::vector<T>& values) {
  return Array<T>(static_cast<py::ssize_t>(values.size()), values.data());
}

py::tuple measure_instances(const Array<int32_t>& labels, const Array<float>& scores) {
  const auto height = static_cast<int32_t>(labels.shape(0));
  const auto width = static_cast<int32_t>(labels.shape(1));
  pytextdet::Instances found;
  {
    py::gil_scoped_release release;
    found = pytextdet::measure_instances(labels.data(), scores.data(), height, width);
  }
  return py::make_tuple(to_array(found.areas), to_array(found.scores), to_array(found.corners),
                        to_array(found.starts));
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  module.def("label_components", &label_components);
  module.def("expand_kernels_bfs", &expand_kernels_bfs);
  module.def("measure_instances", &measure_instances);
}
