#pragma once

namespace numerics {
namespace detail {

template <int Width, typename T>
void window_sum(const T *in, T *out, int n)
{
#pragma acc parallel loop present(in[0:n + Width - 1], out[0:n]) // expect: partially-present
    for (int i = 0; i < n; ++i) {
        T s = 0;
#pragma acc loop seq
        for (int k = 0; k < Width; ++k)
            s += in[i + k];
        out[i] = s;
    }
}

}
}
