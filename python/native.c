/* kmodel._native: libkmodel's calls, on plain Python values. kmodel/_native.pyi has their types. */
#define Py_LIMITED_API 0x030a0000
#include <Python.h>
#include <kmodel.h>

enum { MOST_THREADS = 1 << 16, MOST_SHARED_BYTES = 1 << 24, MOST_COLUMNS = 1 << 16 };

static const char capsule_name[] = "km_device";

static void free_device(PyObject *capsule)
{
    PyMem_Free(PyCapsule_GetPointer(capsule, capsule_name));
}

static int take_device(PyObject *capsule, const struct km_device **device)
{
    *device = PyCapsule_GetPointer(capsule, capsule_name);
    return *device != NULL;
}

static PyObject *load(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *name;
    struct km_error error;
    struct km_device loaded;
    if (!PyArg_ParseTuple(arguments, "y", &name))
        return NULL;
    if (!km_device_load(name, &loaded, &error)) {
        PyErr_Format(error.fault == KM_BAD_INPUT ? PyExc_ValueError : PyExc_OSError, "%s",
                     error.message);
        return NULL;
    }
    struct km_device *device = PyMem_Malloc(sizeof *device);
    if (!device)
        return PyErr_NoMemory();
    *device = loaded;
    return Py_BuildValue("(Nss)", PyCapsule_New(device, capsule_name, free_device), device->id,
                         device->name);
}

static bool within(int value, int least, int most)
{
    return value >= least && value <= most;
}

/* None for a launch that is not plain numbers in range, which is the command's to read or refuse.
 */
static PyObject *occupancy(PyObject *module, PyObject *arguments)
{
    (void)module;
    const struct km_device *device;
    struct km_block block = {0};
    int carveout = 0;
    if (!PyArg_ParseTuple(arguments, "O&iiiii|i", take_device, &device, &block.threads,
                          &block.registers, &block.shared_bytes, &block.barriers,
                          &block.tmem_columns, &carveout)) {
        PyErr_Clear();
        Py_RETURN_NONE;
    }
    if (!within(block.threads, 1, MOST_THREADS) ||
        !within(block.registers, 1, KM_MAX_THREAD_REGISTERS) ||
        !within(block.shared_bytes, 0, MOST_SHARED_BYTES) ||
        !within(block.barriers, 0, KM_MAX_BLOCK_BARRIERS) ||
        !within(block.tmem_columns, 0, MOST_COLUMNS) || !within(carveout, 0, 100) ||
        !device->limits.warps)
        Py_RETURN_NONE;
    block.has_carveout = PyTuple_Size(arguments) > 6;
    block.carveout_bytes = km_carveout_bytes(&device->limits, carveout);
    const struct km_occupancy answer = km_occupancy_of(&device->limits, &block);
    return Py_BuildValue("(iidI)", answer.blocks_per_sm, answer.warps_per_sm, answer.theoretical,
                         answer.limiters);
}

static PyObject *roof(PyObject *module, PyObject *arguments)
{
    (void)module;
    const struct km_device *device;
    int precision;
    int level;
    double intensity;
    if (!PyArg_ParseTuple(arguments, "O&iid", take_device, &device, &precision, &level, &intensity))
        return NULL;
    if (!within(precision, 0, KM_PRECISIONS - 1) || !within(level, 0, KM_LEVELS - 1))
        return PyErr_Format(PyExc_IndexError, "no precision %d, or no level %d", precision, level);
    const struct km_roofs roofs = km_nominal_roofs(device);
    return Py_BuildValue(
        "(dddd)", roofs.flops[precision], roofs.bandwidth[level],
        km_ridge(&roofs, (enum km_precision)precision, (enum km_level)level),
        km_attainable_flops(&roofs, (enum km_precision)precision, (enum km_level)level, intensity));
}

static PyObject *find_precision(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *name;
    return PyArg_ParseTuple(arguments, "s", &name) ? PyLong_FromLong(km_precision_find(name))
                                                   : NULL;
}

/* Each gives NULL past its last name. */

static const char *resource_name(size_t index)
{
    return index < KM_RESOURCES ? km_resource_name((enum km_resource)index) : NULL;
}

static const char *precision_name(size_t index)
{
    return index < KM_PRECISIONS ? km_precision_name((enum km_precision)index) : NULL;
}

static const char *level_name(size_t index)
{
    return index < KM_LEVELS ? km_level_name((enum km_level)index) : NULL;
}

static bool add_names(PyObject *module, const char *attribute, const char *(*name_of)(size_t))
{
    Py_ssize_t count = 0;
    while (name_of((size_t)count))
        count++;
    PyObject *names = PyTuple_New(count);
    bool added = names != NULL;
    for (Py_ssize_t i = 0; added && i < count; i++) {
        PyObject *name = PyUnicode_FromString(name_of((size_t)i));
        added = name && PyTuple_SetItem(names, i, name) == 0;
    }
    added = added && PyModule_AddObjectRef(module, attribute, names) == 0;
    Py_XDECREF(names);
    return added;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    static PyMethodDef methods[] = {{"load", load, METH_VARARGS},
                                    {"occupancy", occupancy, METH_VARARGS},
                                    {"roof", roof, METH_VARARGS},
                                    {"find_precision", find_precision, METH_VARARGS},
                                    {0}};
    static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "kmodel._native", NULL, 0,
                                            methods};
    PyObject *module = PyModule_Create(&definition);
    if (module && add_names(module, "RESOURCES", resource_name) &&
        add_names(module, "PRECISIONS", precision_name) &&
        add_names(module, "LEVELS", level_name) &&
        add_names(module, "BUILTIN", km_device_builtin) &&
        PyModule_AddStringConstant(module, "VERSION", KM_VERSION) == 0)
        return module;
    Py_XDECREF(module);
    return NULL;
}
