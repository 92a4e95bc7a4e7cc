#include <cstdlib>

#define PRAGMA(text) _Pragma(#text)
#define DEVICE_DATA(clauses) PRAGMA(acc data clauses)
#define SEND(...) copyin(__VA_ARGS__)
#define BOTH(...) copy(__VA_ARGS__)

struct Settings {
    int first_node;
    char output_folder[4096];
    double snapshot_times[2000];
    double *softening;
} settings;

int main(int argc, char **)
{
    const bool on_gpu = argc < 2;
    int active = 5000;
    int *list = static_cast<int *>(std::calloc(active, sizeof(int)));
    int *node = static_cast<int *>(std::calloc(active, sizeof(int)));
    settings.first_node = 7;

    DEVICE_DATA(SEND(list[0:active]) BOTH(node[0:active]) if(on_gpu))
    {
        for (int pass = 0; on_gpu && pass < 10; pass++) {
#pragma acc parallel loop
            for (int i = 0; i < active; i++)
                node[i] += settings.first_node + list[i]; // expect: implicit-aggregate-copy
        }
    }
    return on_gpu && node[0] != 70;
}
