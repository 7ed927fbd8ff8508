//nprog:skip vendored

package skipped

func copied(n int) int { return -n }
