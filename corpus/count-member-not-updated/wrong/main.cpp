#include <cstdio>

struct Journal {
    int used;
    int entry[64];
};

int main()
{
    Journal journal = {};
    int wrong = 0;
#pragma acc enter data copyin(journal)

    for (int round = 1; round <= 5; ++round) {
        journal.entry[journal.used++] = round;
#pragma acc update device(journal.entry[0:64])
        int sum = 0;
#pragma acc parallel loop present(journal) reduction(+:sum)
        for (int i = 0; i < 64; ++i)
            if (i < journal.used) // expect: stale-device-read
                sum += journal.entry[i];
        wrong += sum != round * (round + 1) / 2;
    }

#pragma acc exit data delete(journal)
    std::printf("%d wrong rounds\n", wrong);
    return wrong != 0;
}
