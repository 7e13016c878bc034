#include "fabric/host_fences.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <future>

#include "fabric/descriptor.h"
#include "fabric/gl_texture.h"
#include "support/egl_producer.h"
#include "support/support.h"

namespace isobit::fabric {
namespace {

using namespace std::chrono_literals;
using test::message_of;
using testing::HasSubstr;

constexpr auto kForEver = std::chrono::nanoseconds::max();

template <class Action>
void expect_pending_until(const Fence& fence, Action action) {
  EXPECT_FALSE(fence.wait(0ns));
  EXPECT_FALSE(fence.wait(2ms));
  std::future<bool> waiter = std::async(std::launch::async, [&] { return fence.wait(kForEver); });
  EXPECT_EQ(waiter.wait_for(5ms), std::future_status::timeout);
  action();
  EXPECT_TRUE(waiter.get());
  EXPECT_TRUE(fence.wait(0ns));
}

TEST(HostFences, AHostFenceIsPendingUntilSignalled) {
  const std::shared_ptr<Signal> fence = make_host_fence();
  expect_pending_until(*fence, [&] { fence->signal(); });
}

TEST(HostFences, APolledFenceOutlivesTheCallersDescriptor) {
  const FileDescriptor event(eventfd(0, 0));
  const auto fence = import_sync_file(duplicate_fd(event.get()).get());
  expect_pending_until(*fence, [&] { eventfd_write(event.get(), 1); });
}

TEST(HostFences, AProducerThatGoesIsAnError) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const auto fence = import_sync_file(FileDescriptor(ends[0]).get());
  EXPECT_FALSE(fence->wait(0ns));
  close(ends[1]);
  EXPECT_THAT(message_of<InputError>([&] { fence->wait(1s); }), HasSubstr("closed before"));
}

TEST(HostFences, OtherDescriptorsAreRefused) {
  const FileDescriptor memory(memfd_create("frame", 0));
  const FileDescriptor device(open("/dev/null", O_RDONLY));
  for (const int fd : {memory.get(), device.get()}) {
    EXPECT_THAT(message_of<InputError>([&] { import_sync_file(fd); }), HasSubstr("is not a sync_file"));
    EXPECT_THAT(message_of<InputError>([&] { import_implicit_fences(fd); }), HasSubstr("is not a dma-buf"));
  }
  EXPECT_THAT(message_of<InputError>([] { import_sync_file(-1); }), HasSubstr("fd -1"));
  EXPECT_THAT(message_of<InputError>([] { dma_buf_size(-1); }), HasSubstr("fd -1"));
}

TEST(HostFences, AGlSyncIsAwaitedWithoutItsContext) {
  const auto gl = test::EglProducer::open();
  if (!gl) GTEST_SKIP() << "needs EGL";
  gl->add_load();
  const ExternalFence sync = gl->add_sync();
  const auto fence = import_gl_sync(sync.handle);
  std::async(std::launch::async, [&] {
    EXPECT_THAT(message_of<InputError>([&] { import_gl_sync(sync.handle); }), HasSubstr("no EGL context"));
  }).get();
  gl->delete_sync(sync);
  EXPECT_TRUE(std::async(std::launch::async, [&] { return fence->wait(60s); }).get());

  const ExternalFence done = gl->add_sync();
  gl->finish();
  EXPECT_TRUE(import_gl_sync(done.handle)->wait(0ns));
  EXPECT_THAT(message_of<InputError>([] { import_gl_sync(0); }), HasSubstr("not a GL sync"));
}

TEST(GlTexture, IsCheckedBeforeItIsExported) {
  const auto gl = test::EglProducer::open();
  if (!gl) GTEST_SKIP() << "needs EGL";
  const ExternalPlane texture = gl->make_texture(20, 10, 2, 1);
  const auto refusal = [&](auto change) {
    ExternalPlane plane = texture;
    change(plane);
    return message_of<InputError>([&] { export_texture(plane); });
  };
  EXPECT_THAT(refusal([](ExternalPlane& plane) { plane.handle += 100; }), HasSubstr("not a 2D texture"));
  EXPECT_THAT(refusal([](ExternalPlane& plane) { plane.texel_bytes = 1; }), HasSubstr("texels of 16 bits"));
  EXPECT_THAT(refusal([](ExternalPlane& plane) { ++plane.rows; }), HasSubstr("20x10"));
  EXPECT_THAT(refusal([](ExternalPlane& plane) { plane.row_bytes += 2; }), HasSubstr("20x10"));
  try {
    const ExportedTexture exported = export_texture(texture);
    EXPECT_GE(dma_buf_size(exported.plane.fd), exported.plane.pitch * texture.rows);
  } catch (const UnsupportedError& error) {
    GTEST_SKIP() << "no export: " << error.what();
  }
}

}  // namespace
}  // namespace isobit::fabric
