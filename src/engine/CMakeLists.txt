isobit_layer(engine USES fabric kernels)
