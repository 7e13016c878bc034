isobit_layer(align USES kernels)
