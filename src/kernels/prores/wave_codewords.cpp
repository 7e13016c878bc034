// A thread reads one component of one slice. Axis 2 of the grid is the plane, so luma, which takes longest,
// starts first.
#include <array>
#include <span>

#include "kernels/prores/definition.h"
#include "kernels/prores/wave_parts.h"

namespace isobit::kernels::prores {
namespace {

using namespace wave;

// A thread keeps its next 16 words in a ring in local memory, which it fills four words at a time. Each load
// is issued one filling before it is needed.
class Ring {
 public:
  // The bytes are followed by Batch::kInputPadding more.
  Ring(const Memory& input, const Memory& words, U32 base)
      : input_(input), words_(words), base_(base), filled_(0), next_{{Word(0), Word(0), Word(0), Word(0)}} {
    load_next();
  }

  // A round takes at most 4 * 63 bits from the position, and so peeks into at most 10 words.
  void fill(U32 position) const {
    loop([&] {
      break_if(filled_.get() >= (position >> 5) + 10);
      const U32 first = slot(filled_.get());
      for (uint32_t i = 0; i < 4; ++i)
        words_.store(4, permute(next_[i].get(), 0, 0x0123), first, i * 4 * kCodewordThreads);
      filled_.add(4);
      load_next();
    });
  }

  // The 32 bits from a position on.
  U32 peek(U32 position) const {
    const U32 word = position >> 5;
    return high(join(words_.load(4, slot(word + 1)), words_.load(4, slot(word))) << (position & 31));
  }

 private:
  using Word = Variable<uint32_t>;

  static U32 slot(U32 word) { return 4 * ((word & 15) * kCodewordThreads + thread_id()); }

  void load_next() const {
    const std::vector<U32> words = input_.load_words(4, base_ + 4 * filled_.get());
    for (size_t i = 0; i < 4; ++i) next_[i].set(words[i]);
  }

  Memory input_;
  Memory words_;
  U32 base_;
  Word filled_;
  std::array<Word, 4> next_;
};

struct Book {
  U32 limit, rice, golomb;
};

// Each member of up to 16 books is packed into one constant, two bits to a book.
Book choose_book(std::span<const Codebook> books, U32 previous) {
  const U32 shift = 2 * min(previous, U32(static_cast<uint32_t>(books.size() - 1)));
  const auto pick = [&](uint32_t Codebook::*member, uint32_t least) {
    uint32_t packed = 0;
    for (size_t i = 0; i < books.size(); ++i) packed |= (books[i].*member - least) << 2 * i;
    return (U32(packed) >> shift & 3) + least;
  };
  return {pick(&Codebook::limit, 0), pick(&Codebook::rice, 0), pick(&Codebook::golomb, 1)};
}

// Its value means nothing if it is longer than kLongestCodeword.
struct Codeword {
  Codeword(U32 bits, const Book& book) {
    const U32 zeros = leading_zeros(bits);
    const Bool is_rice = zeros <= book.limit;
    length = zeros + select(is_rice, book.rice + 1, zeros + book.golomb - book.limit);
    value = (bits >> (32 - length)) + select(is_rice, (zeros - 1) << book.rice,
                                             ((book.limit + 1) << book.rice) - (U32(1) << book.golomb));
  }

  U32 length, value;
};

// Its position never passes its end, and its rounds never pass their room, whatever the bits are.
class ComponentReader {
 public:
  ComponentReader(const Memory& input, const Memory& ring, const Memory& output, const Component& component,
                  U32 start, U32 size)
      : output_(output),
        first_round_(component.first_round),
        blocks_(component.blocks()),
        end_(8 * (start % 16 + size)),
        ring_(input, ring, start - start % 16),
        position_(8 * (start % 16)) {}

  void read_dc() const {
    const Variable<uint32_t> code(kStartDc), sign(0), value(0);
    for_range(0, blocks_, 4, [&](U32 first) {
      round([&](uint32_t i) {
        const U32 block = first + i;
        const Bool is_first = i == 0 ? first == 0 : Bool(false);
        const Book usual = choose_book(kDcBooks, code.get());
        const Codeword word(ring_.peek(position_.get()),
                            {select(is_first, U32(kFirstDcBook.limit), usual.limit),
                             select(is_first, U32(kFirstDcBook.rice), usual.rice),
                             select(is_first, U32(kFirstDcBook.golomb), usual.golomb)});
        const Bool is_read = advance(block < blocks_, word.length <= kLongestCodeword, word.length);
        // The first value has a sign of its own, as if it were a difference from 0.
        const U32 falls = select(word.value == 0, U32(0), sign.get() ^ -(word.value & 1));
        value.add((((word.value + 1) >> 1) ^ falls) - falls);
        sign.set(select(is_first, U32(0), falls));
        code.set(select(is_first, U32(kStartDc), word.value));
        return pack(is_read, block, value.get());
      });
    });
  }

  void read_ac() const {
    const Variable<uint32_t> place(blocks_ - 1), run(kStartRun), level(kStartLevel), level_length(0);
    const Variable<bool> goes_on(true);
    loop([&] {
      round([&](uint32_t /*i*/) {
        const U32 bits = ring_.peek(position_.get());
        const U32 left = end_ - position_.get();
        const Bool is_spent = left < 32 && leading_zeros(bits) >= min(left, 31 - level_length.get());
        const Codeword gap(bits, choose_book(kRunBooks, run.get()));
        const U32 level_bits = ring_.peek(position_.get() + min(gap.length, U32(kLongestCodeword)));
        const Codeword size(level_bits, choose_book(kLevelBooks, level.get()));
        place.add(gap.value + 1);
        const Bool fits = max(gap.length, size.length) <= kLongestCodeword && place.get() < 64 * blocks_;
        goes_on.set(advance(goes_on.get() && !is_spent, fits, gap.length + size.length + 1));
        run.set(gap.value);
        level.set(size.value);
        level_length.set(size.length);
        return pack(goes_on.get(), place.get(),
                    select(I32(level_bits << size.length) < 0, ~size.value, size.value + 1));
      });
      break_if(!goes_on.get());
    });
  }

  void finish(const Memory& damage) const {
    output_.store(4, rounds_.get(), first_round_);
    when(damaged_.get(), [&] { damage.atomic_add(1, 4 * group_id(1)); });
  }

 private:
  static U32 pack(Bool is_read, U32 place, U32 value) {
    return select(is_read, permute(value, place, 0x5410), U32(kNoCoefficient));
  }

  // Returns whether the bits have been taken. If they are wanted and cannot be, that is damage.
  Bool advance(Bool is_wanted, Bool is_valid, U32 length) const {
    const Bool is_taken = is_wanted && is_valid && length <= end_ - position_.get();
    damaged_.set(damaged_.get() || (is_wanted && !is_taken));
    position_.add(select(is_taken, length, U32(0)));
    return is_taken;
  }

  void round(const std::function<U32(uint32_t)>& read) const {
    ring_.fill(position_.get());
    std::array<U32, 4> words;
    for (uint32_t i = 0; i < 4; ++i) words[i] = read(i);
    output_.store_words(words, first_round_ + rounds_.get() * kRoundStep);
    rounds_.add(1);
  }

  Memory output_;
  U32 first_round_;
  U32 blocks_;
  U32 end_;
  Ring ring_;
  Variable<uint32_t> position_;  // In bits, from the 16 bytes in which the component starts.
  Variable<uint32_t> rounds_{1};
  Variable<bool> damaged_{false};
};

}  // namespace

void record_codewords() {
  const BatchArguments batch;
  const Memory coefficients = Memory::output();
  const Memory damage = Memory::output();
  const Memory ring = Memory::local(64 * kCodewordThreads);

  const U32 slice = group_id(0) * kCodewordThreads + thread_id();
  const U32 plane = group_id(2);
  when(slice < batch.slices, [&] {
    const Component component(batch, slice, plane);
    const U32 y = component.size(0), cb = component.size(1), cr = component.size(2);
    const auto of_plane = [&](U32 luma, U32 blue, U32 red) {
      return select(plane == 0, luma, select(plane == 1, blue, red));
    };
    const ComponentReader reader(batch.input, ring, coefficients, component,
                                 component.luma_start() + of_plane(0, y, y + cb), of_plane(y, cb, cr));
    when(component.is_luma || cb + cr != 0, [&] {
      reader.read_dc();
      reader.read_ac();
    });
    reader.finish(damage);
  });
}

}  // namespace isobit::kernels::prores
