int main(void)
{
    static double table[2000], state[1000];
    for (int step = 0; step < 5; step++) {
#pragma acc parallel loop copyin(table) copy(state)
        for (int i = 0; i < 1000; i++) state[i] += table[i] + 1;
    }
    return state[0] != 5;
}
