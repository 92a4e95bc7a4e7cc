struct Fields {
    double *density, *energy, *pressure;
    int n;

    explicit Fields(int size) : n(size)
    {
        density = new double[n]();
        energy = new double[n]();
        pressure = new double[n]();
#pragma acc enter data copyin(this[0:1])
#pragma acc enter data copyin(density[0:n], energy[0:n]) create(pressure[0:n])
    }

    void heat()
    {
#pragma acc parallel loop present(density[0:n], energy[0:n], pressure[0:n])
        for (int i = 0; i < n; i++) pressure[i] = density[i] + energy[i] + 2;
#pragma acc update self(pressure[0:n], energy[0:n])
    }

    ~Fields()
    {
#pragma acc exit data delete(density[0:n], energy[0:n], pressure[0:n])
#pragma acc exit data delete(this[0:1])
        delete[] density;
        delete[] energy;
        delete[] pressure;
    }
};

int main(int argc, char **)
{
    Fields fields(500 * argc);
    fields.heat();
    return fields.pressure[499] != 2;
}
