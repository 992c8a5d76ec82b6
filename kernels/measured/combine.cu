#pragma once

#include "measured/loops.hpp"

// Kernels whose output scalar is made from the same scalar of their inputs: copy, convert, gather, scatter,
// scatter-add, update, triad, lookup and the stencils.
namespace layoutbench {

template <Fold How, class Input>
struct Term {};

// One section of the output.
template <class Section, class Output, class... Terms>
struct Sum;

template <class Section, class Output, Fold... How, class... Inputs>
struct Sum<Section, Output, Term<How, Inputs>...> {
  template <class Visit>
  static LAYOUTBENCH_DEVICE void run(const Visit& visit) {
    Section::template for_each_piece<Inputs...>(
        visit, [](const Visit& piece, const Loads<Inputs...>& loads) LAYOUTBENCH_INLINED {
          u64 values[Visit::records][Section::scalars] = {};
          u32 zero = 0;
          ((zero |= fold_into<How, Inputs>(piece, loads, values)), ...);
          Output::write(piece, zero,
                        [&](u32 r, u32 scalar, Type) LAYOUTBENCH_INLINED { return values[r][scalar]; });
        });
  }

 private:
  template <Fold Operation, class Input, class Visit, class Values>
  static LAYOUTBENCH_DEVICE u32 fold_into(const Visit& visit, const Loads<Inputs...>& loads, Values& values) {
    return Input::read(visit, loads, [&](u32, u32 r, u32 scalar, Type type, u64 bits) LAYOUTBENCH_INLINED {
      values[r][scalar] = fold(Operation, type, values[r][scalar], bits);
    });
  }
};

template <class Schedule, class... Sums>
struct Combine {
  static LAYOUTBENCH_DEVICE void run(const u64* words) {
    Schedule::for_each_visit(words, [](const auto& visit) LAYOUTBENCH_INLINED { (Sums::run(visit), ...); });
  }
};

}  // namespace layoutbench
