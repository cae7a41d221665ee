// Package earliest picks among deadlines, of which the zero time means never.
package earliest

import "time"

// Of returns the first of the times that are set, or the zero time.
func Of(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
