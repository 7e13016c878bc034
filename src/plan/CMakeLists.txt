isobit_layer(plan USES costs)
