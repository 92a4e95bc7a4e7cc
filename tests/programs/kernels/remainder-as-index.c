void bin(double *totals) {
#pragma acc parallel loop copy(totals[0:10]) /* expect: section-too-small */
    for (int i = 0; i < 100; i++)
#pragma acc atomic
        totals[i % 11] += 1;
}

void short_loop(double *totals) {
#pragma acc parallel loop copy(totals[0:10])
    for (int i = 0; i < 10; i++)
        totals[i % 11] += 1;
}
