int solve(double *r, int singular) {
#pragma acc enter data copyin(r[0:9])
    if (singular)
        goto done; /* expect: mapping-leak */
#pragma acc exit data delete(r[0:9])
done:
    return singular;
}
