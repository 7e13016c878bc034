isobit_layer(meter USES fabric)
