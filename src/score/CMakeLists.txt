isobit_layer(score USES plan metrics media align)
