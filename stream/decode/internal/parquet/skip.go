package parquet

// Skip passes over so many rows, or all that are left, without decoding any. It returns how many that was.
func (r *Reader) Skip(rows int64) int64 {
	rows = min(rows, int64(r.rows.Len()))
	r.rows.from += rows
	return rows
}
