// 4-connected component labelling, by union-find over runs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "runs.h"

namespace pytextdet {

struct LabelledRuns {
  std::vector<Run> runs;        // in raster order
  std::vector<int32_t> labels;  // one a run; components count from 1 in raster order
};

// The components of the pixels that are set in both masks. Pass one mask twice to label it.
inline LabelledRuns label_runs(const uint8_t* mask, const uint8_t* within, int32_t height,
                               int32_t width) {
  std::vector<Run> runs;
  std::vector<int32_t> parent;  // never above its index, so a root is its component's first run
  const auto find = [&](int32_t i) {
    while (parent[i] != i) i = parent[i] = parent[parent[i]];
    return i;
  };

  int32_t above = 0;  // the first run of the previous row that can still touch a new run
  for (int32_t y = 0; y < height; ++y) {
    const uint8_t *row = mask + y * width, *allowed = within + y * width;
    const auto row_start = static_cast<int32_t>(runs.size());
    for (int32_t x = 0; (x = skip_zeros(row, x, width)) < width;) {
      const int32_t begin = x;
      while (x < width && row[x] && allowed[x]) ++x;
      if (x == begin) {
        ++x;
        continue;
      }
      const auto index = static_cast<int32_t>(runs.size());
      runs.push_back({y, begin, x});
      parent.push_back(index);
      while (above < row_start && runs[above].end <= begin) ++above;
      for (int32_t other = above; other < row_start && runs[other].begin < x; ++other) {
        const int32_t a = find(other), b = find(index);
        parent[std::max(a, b)] = std::min(a, b);
      }
    }
    above = row_start;
  }

  // Turn parents into labels in place: a run's parent comes earlier, so it has its label.
  int32_t count = 0;
  for (int32_t i = 0; i < static_cast<int32_t>(parent.size()); ++i) {
    parent[i] = parent[i] == i ? ++count : parent[parent[i]];
  }
  return {std::move(runs), std::move(parent)};
}

// Writes every pixel of `labels`: a run's label on the run, 0 elsewhere.
inline void paint(const LabelledRuns& found, int32_t height, int32_t width, int32_t* labels) {
  std::fill_n(labels, height * width, 0);
  for (size_t i = 0; i < found.runs.size(); ++i) {
    const Run& run = found.runs[i];
    std::fill_n(labels + run.y * width + run.begin, run.end - run.begin, found.labels[i]);
  }
}

inline void label_components(const uint8_t* mask, int32_t height, int32_t width,
                             int32_t* labels) {
  paint(label_runs(mask, mask, height, width), height, width, labels);
}

}  // namespace pytextdet
