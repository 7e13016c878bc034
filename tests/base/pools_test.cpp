#include <atomic>
#include <cstring>
#include <latch>

#include "base/frame.h"
#include "base/memory.h"
#include "base/thread_pool.h"
#include "support/support.h"

namespace isobit {
namespace {

TEST(ThreadPool, RunsNestedLoopsWithoutDeadlock) {
  ThreadPool pool(3);
  std::atomic<size_t> sum = 0;
  pool.parallel_for(10, [&](size_t i) { pool.parallel_for(10, [&](size_t j) { sum += 10 * i + j; }); });
  EXPECT_EQ(sum, 4950);
}

TEST(ThreadPool, CarriesExceptionsToTheCaller) {
  ThreadPool pool(2);
  EXPECT_THROW(pool.submit([] { throw InputError("task"); }).get(), InputError);
  EXPECT_THROW(pool.parallel_for(8, [](size_t i) { i == 5 ? throw InputError("loop") : void(); }),
               InputError);
}

TEST(ThreadPool, HelpsALoopBeforeWaitingTasks) {
  std::latch busy(2);
  std::latch loop_started(1);
  std::latch helped(1);
  std::atomic<bool> task_ran = false;
  ThreadPool pool(2);
  for (std::latch* gate : {&loop_started, &helped}) {
    pool.submit([&, gate] {
      busy.count_down();
      gate->wait();
    });
  }
  busy.wait();
  pool.submit([&] { task_ran = true; });
  pool.parallel_for(2, [&](size_t i) {
    if (i == 0) {
      loop_started.count_down();
      helped.wait();
    } else {
      EXPECT_FALSE(task_ran);
      helped.count_down();
    }
  });
}

TEST(Memory, BlocksAroundAHugePageAreAlignedAndWhole) {
  constexpr size_t kHugePage = 2 << 20;
  for (const size_t size : {size_t{1}, kHugePage - 1, kHugePage, kHugePage + 1, 3 * kHugePage - 4096}) {
    const Bytes block = allocate_aligned(size);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(block.get()) % (size > 1 ? kHugePage : kAlignment), 0) << size;
    std::memset(block.get(), 1, size);
  }
}

TEST(FramePool, ReusesMemoryOnlyAfterTheLastCopyDies) {
  FramePool pool({.width = 33, .height = 17});
  Frame first = pool.take();
  const std::byte* memory = first.picture.luma().data;
  Frame copy = first;
  first = {};
  const Frame second = pool.take();
  EXPECT_NE(second.picture.luma().data, memory);
  copy = {};
  EXPECT_EQ(pool.take().picture.luma().data, memory);
  EXPECT_EQ(second.picture.planes[1].width, 17);
}

TEST(FramePool, FallsBackWhenPinnedMemoryRunsOut) {
  int left = 1;
  FramePool pool({.width = 8, .height = 8},
                 [&](size_t size) { return left-- > 0 ? allocate_aligned(size) : nullptr; });
  const Frame first = pool.take();
  EXPECT_TRUE(first.pinned);
  EXPECT_FALSE(pool.take().pinned);
}

}  // namespace
}  // namespace isobit
