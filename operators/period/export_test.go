package period

// LimitRows lets a test reach the limit.
func (o *Operator) LimitRows(rows int) { o.mostRows = rows }
