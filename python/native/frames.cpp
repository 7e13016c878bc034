// Scoring frames that are in arrays and tensors.
#include <algorithm>
#include <array>
#include <bit>
#include <list>
#include <optional>

#include <nanobind/ndarray.h>

#include "news.h"

namespace isobit::python {
namespace {

using Tensor = nb::ndarray<nb::ro>;

// Width, height, chroma, depth, matrix, range, transfer, primaries and siting.
using Format = std::array<uint32_t, 9>;

isobit_format to_format(const Format& f) {
  return {f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7], f[8], {}};
}

// Frames at even steps in memory that `owner` keeps.
struct Batch {
  // Each plane's address, pitch and step from frame to frame.
  using Planes = std::vector<std::array<int64_t, 3>>;

  isobit_frame_desc describe(int64_t frame) const {
    auto desc = api::sized<isobit_frame_desc>();
    desc.memory = on_device ? ISOBIT_MEMORY_DEVICE_POINTER : ISOBIT_MEMORY_HOST;
    desc.layout = layout;
    desc.flags = clamp ? ISOBIT_IMPORT_CLAMP : 0;
    desc.format = to_format(format);
    desc.label = label.c_str();
    desc.plane_count = planes.size();
    for (size_t i = 0; i < std::min(planes.size(), std::size(desc.planes)); ++i) {
      const auto [address, pitch, step] = planes[i];
      desc.planes[i].handle = address + frame * step;
      desc.planes[i].pitch = pitch;
    }
    return desc;
  }

  std::string label;
  Format format;
  uint32_t layout;
  bool on_device;
  bool clamp;
  Planes planes;
  nb::object owner;
};

class Scorer {
 public:
  Scorer(const api::Device* device, const Settings& settings, const Format& format, uint32_t videos,
         double frame_rate)
      : device_(device != nullptr ? device : &no_device_) {
    const auto options = make_options(settings, news_);
    const isobit_scorer_desc desc = {sizeof desc, videos, to_format(format), frame_rate};
    const nb::gil_scoped_release release;
    scorer_.emplace(*device_, options, desc);
  }

  News& news() const { return *news_; }
  api::Report finish() { return scorer_.value().finish(); }

  // A batch and an index in it for the reference and each video.
  void submit(const std::vector<std::pair<const Batch*, int64_t>>& inputs) {
    std::vector<isobit_frame_desc> descs(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      const auto [batch, frame] = inputs[i];
      descs[i] = batch->describe(frame);
      descs[i].user = &loans_.emplace_back(batch->owner);
      descs[i].on_release = [](void* loan) { static_cast<Loan*>(loan)->released = true; };
    }
    import_and_submit(descs);
    loans_.remove_if([](const Loan& loan) { return loan.released.load(); });
  }

  void close() {
    {
      const nb::gil_scoped_release release;
      scorer_.reset();
    }
    loans_.clear();
  }

 private:
  struct Loan {
    explicit Loan(nb::object lent) : owner(std::move(lent)) {}
    nb::object owner;
    std::atomic<bool> released = false;
  };

  void import_and_submit(const std::vector<isobit_frame_desc>& descs) {
    const nb::gil_scoped_release release;
    const api::Frame reference(*device_, descs.at(0));
    std::vector<api::Frame> distorted(descs.size() - 1);
    for (size_t i = 1; i < descs.size(); ++i) distorted[i - 1] = api::Frame(*device_, descs[i]);
    scorer_.value().submit(reference, distorted);
  }

  api::Device no_device_;
  const api::Device* device_;
  std::shared_ptr<News> news_ = std::make_shared<News>();
  std::list<Loan> loans_;  // They outlive the scorer, which releases its frames as it goes.
  std::optional<api::Scorer> scorer_;
};

// The address, shape, strides in samples, type code and bits of a sample.
nb::tuple describe_tensor(const Tensor& tensor) {
  const auto listed = [&](const int64_t* sizes) { return std::vector(sizes, sizes + tensor.ndim()); };
  return nb::make_tuple(std::bit_cast<int64_t>(tensor.data()), listed(tensor.shape_ptr()),
                        listed(tensor.stride_ptr()), tensor.dtype().code,
                        tensor.dtype().bits * tensor.dtype().lanes);
}

}  // namespace

void bind_frames(nb::module_& module) {
  nb::class_<api::Device>(module, "Device")
      .def(nb::init<const std::string&, uint32_t>(), WithoutGil())
      .def_static(
          "around",
          [](const std::string& fabric, uintptr_t context, uintptr_t queue) {
            auto around = api::sized<isobit_context>();
            around.context = std::bit_cast<void*>(context);
            around.queue = std::bit_cast<void*>(queue);
            return api::Device(fabric, around);
          },
          WithoutGil())
      .def("host_copies", [](const api::Device& device) { return device.info().host_copies; });
  struct Held {
    Tensor tensor;
  };
  nb::class_<Held>(module, "Tensor").def(nb::init<Tensor>()).def("describe", [](const Held& held) {
    return describe_tensor(held.tensor);
  });
  nb::class_<Batch>(module, "Batch")
      .def(nb::init<std::string, Format, uint32_t, bool, bool, Batch::Planes, nb::object>());
  nb::class_<Scorer>(module, "Scorer")
      .def(nb::init<const api::Device*, const Settings&, const Format&, uint32_t, double>(), nb::arg().none(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::keep_alive<1, 2>())
      .def("notices", [](const Scorer& scorer) { return to_python(scorer.news().take_notices()); })
      .def("submit", &Scorer::submit)
      .def("finish", &Scorer::finish, WithoutGil())
      .def("close", &Scorer::close);
}

}  // namespace isobit::python
