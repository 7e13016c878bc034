isobit_layer(measure USES score)
