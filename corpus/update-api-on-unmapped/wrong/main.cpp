#include <openacc.h>
#include <cstdio>
#include <vector>

int main()
{
    int n = 750, wrong = 0;
    std::vector<int> age_store(n, 1), note_store(n, 9);
    int *age = age_store.data();
    int *notes = note_store.data();
    acc_copyin(age, n * sizeof(int));

#pragma acc parallel loop present(age[0:n])
    for (int i = 0; i < n; ++i)
        age[i] += i;

    acc_update_self(age, n * sizeof(int));
    acc_update_self(notes, n * sizeof(int)); // expect: not-present
    acc_delete(age, n * sizeof(int));

    for (int i = 0; i < n; ++i)
        wrong += age[i] + notes[i] != i + 10;
    std::printf("%d mismatches\n", wrong);
    return wrong != 0;
}
