void swap(double *a, double *b);
