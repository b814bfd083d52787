// Kernel expansion: each text pixel joins the kernel with the shortest path through text.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "label.h"

namespace pytextdet {

inline void expand_kernels_bfs(const uint8_t* kernels, const uint8_t* text, int32_t height,
                               int32_t width, int32_t* labels) {
  const LabelledRuns seeds = label_runs(kernels, text, height, width);
  paint(seeds, height, width, labels);

  struct Pixel {
    int32_t y, x;
  };
  std::vector<Pixel> front, next;
  const auto spread = [&](int32_t y, int32_t x) {
    const int32_t label = labels[y * width + x];
    const auto claim = [&](int32_t ny, int32_t nx) {
      const int32_t at = ny * width + nx;
      if (labels[at] == 0 && text[at]) {
        labels[at] = label;
        next.push_back({ny, nx});
      }
    };
    if (y > 0) claim(y - 1, x);
    if (x > 0) claim(y, x - 1);
    if (x + 1 < width) claim(y, x + 1);
    if (y + 1 < height) claim(y + 1, x);
  };

  // Seeding in label order keeps every front in label order, so ties go to the lowest label.
  std::vector<int32_t> order(seeds.runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int32_t a, int32_t b) { return seeds.labels[a] < seeds.labels[b]; });
  for (const int32_t i : order) {
    const Run& run = seeds.runs[i];
    for (int32_t x = run.begin; x < run.end; ++x) spread(run.y, x);
  }
  while (!next.empty()) {
    front.swap(next);
    next.clear();
    for (const Pixel& pixel : front) spread(pixel.y, pixel.x);
  }
}

}  // namespace pytextdet
