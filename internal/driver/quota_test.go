package driver_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// spendAll returns how many requests pass, up to a bound that means "any number".
func spendAll(q *driver.Quotas, server string, limit int, urgency driver.Urgency) int {
	passed := 0
	for passed < 5000 && q.Spend(server, limit, urgency) == nil {
		passed++
	}
	return passed
}

func TestAQuotaKeepsAReserveForPollsAndEndsWithItsWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var q driver.Quotas
		expect := func(what string, got, want int) {
			t.Helper()
			if got != want {
				t.Errorf("%s: %d requests pass, want %d", what, got, want)
			}
		}
		q.Report("a", driver.Allowance{Limit: 3600, Remaining: 1000, ResetIn: time.Hour})
		// One reply was overtaken, and one is from the window before.
		q.Report("a", driver.Allowance{Limit: 3600, Remaining: 1003, ResetIn: time.Hour - time.Second})
		q.Report("a", driver.Allowance{Limit: 3600, Remaining: 0, ResetIn: 0})
		q.Report("a", driver.Allowance{Limit: 200, Remaining: 12, ResetIn: time.Hour})

		expect("work", spendAll(&q, "a", 3600, driver.Work), 640)
		expect("polls", spendAll(&q, "a", 3600, driver.Poll), 324)
		expect("polls that are counted apart", spendAll(&q, "a", 200, driver.Poll), 10)
		expect("another server", spendAll(&q, "b", 3600, driver.Work), 5000)

		err := q.Spend("a", 3600, driver.Poll)
		if !driver.IsRateLimit(err) || !driver.Is(err, driver.Transient) || driver.RetryAfter(err) <= time.Hour {
			t.Errorf("the refusal is %v, to be retried after %s", err, driver.RetryAfter(err))
		}
		time.Sleep(driver.RetryAfter(err))
		expect("the next window", spendAll(&q, "a", 3600, driver.Work), 5000)
	})
}
