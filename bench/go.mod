module pacstream/bench

go 1.26.0

require pacstream v0.0.0

replace pacstream => ../
