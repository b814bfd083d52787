// Horizontal runs of set pixels. Score maps are mostly background, so the ops work on runs.
#pragma once

#include <cstdint>
#include <cstring>

namespace pytextdet {

// Pixels [begin, end) of row y.
struct Run {
  int32_t y, begin, end;
};

// The first x in [from, width) where row[x] is not zero, or width. Skips a word at a time.
template <typename T>
inline int32_t skip_zeros(const T* row, int32_t from, int32_t width) {
  constexpr int32_t kStep = sizeof(uint64_t) / sizeof(T);
  int32_t x = from;
  for (uint64_t word; x <= width - kStep; x += kStep) {
    std::memcpy(&word, row + x, sizeof word);
    if (word != 0) break;
  }
  while (x < width && row[x] == 0) ++x;
  return x;
}

}  // namespace pytextdet
