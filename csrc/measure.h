// Each instance's area, mean score and outline, from one pass over a label map.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "runs.h"

namespace pytextdet {

// Instance i has label i + 1. Its outline is corners [starts[i], starts[i + 1]).
struct Instances {
  std::vector<int32_t> areas;
  std::vector<float> scores;
  std::vector<int32_t> corners;  // x, y pairs
  std::vector<int64_t> starts;
};

// Walks clockwise along the pixel edges around the 4-connected region whose first pixel in
// raster order is (x0, y0), and appends each corner. Pixel (x, y) spans [x, x + 1] x [y, y + 1].
inline void trace_outline(const int32_t* labels, int32_t height, int32_t width, int32_t x0,
                          int32_t y0, std::vector<int32_t>& corners) {
  // By heading (east, south, west, north): the step, and the pixel ahead on the right.
  // The pixel ahead on the left is the previous heading's pixel on the right.
  constexpr int32_t kStepX[] = {1, 0, -1, 0}, kStepY[] = {0, 1, 0, -1};
  constexpr int32_t kRightX[] = {0, -1, -1, 0}, kRightY[] = {0, 0, -1, -1};
  const int32_t label = labels[y0 * width + x0];
  int32_t x = x0, y = y0, heading = 0;
  const auto inside = [&](int32_t side) {
    const int32_t px = x + kRightX[side], py = y + kRightY[side];
    return px >= 0 && py >= 0 && px < width && py < height && labels[py * width + px] == label;
  };
  do {
    corners.insert(corners.end(), {x, y});
    const int32_t left = (heading + 3) % 4;
    do {
      x += kStepX[heading];
      y += kStepY[heading];
    } while (inside(heading) && !inside(left));
    heading = inside(heading) ? left : (heading + 1) % 4;
  } while (x != x0 || y != y0);
}

inline Instances measure_instances(const int32_t* labels, const float* scores, int32_t height,
                                   int32_t width) {
  struct Tally {
    int32_t area = 0, x = 0, y = 0;
    double sum = 0;
  };
  std::vector<Tally> tallies;
  for (int32_t y = 0; y < height; ++y) {
    const int32_t* row = labels + y * width;
    for (int32_t x = 0; (x = skip_zeros(row, x, width)) < width;) {
      const int32_t label = row[x], begin = x;
      if (label < 0 || label > height * width) {
        throw std::invalid_argument("labels must lie between 0 and the number of pixels");
      }
      if (static_cast<size_t>(label) > tallies.size()) tallies.resize(label);
      Tally& tally = tallies[label - 1];
      if (tally.area == 0) tally.x = x, tally.y = y;
      for (; x < width && row[x] == label; ++x) tally.sum += scores[y * width + x];
      tally.area += x - begin;
    }
  }

  Instances found;
  found.starts.push_back(0);
  for (const Tally& tally : tallies) {
    found.areas.push_back(tally.area);
    found.scores.push_back(tally.area ? static_cast<float>(tally.sum / tally.area) : 0.f);
    if (tally.area) trace_outline(labels, height, width, tally.x, tally.y, found.corners);
    found.starts.push_back(static_cast<int64_t>(found.corners.size() / 2));
  }
  return found;
}

}  // namespace pytextdet
