package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"reflect"
	"strings"
	"syscall"
	"time"

	"github.com/nodeyard/nodeyard/internal/controller/overview"
)

// watchPause is the least time between two reports.
const watchPause = 2 * time.Second

type statusUpdate struct {
	report *overview.Report
	err    error
}

// watchStatus goes on through any error, since an outage is when one watches.
func watchStatus(ctx context.Context, out io.Writer, chosen format, page statusPage, first *overview.Report, read func(context.Context) (*overview.Report, error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	updates := make(chan statusUpdate)
	go func() {
		defer close(updates)
		for pause := watchPause; ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
			start := time.Now()
			report, err := read(ctx)
			// A large fleet's lists must not keep the API server busy.
			pause = min(max(watchPause, 4*time.Since(start)), 5*watchPause)
			select {
			case <-ctx.Done():
				return
			case updates <- statusUpdate{report, err}:
			}
		}
	}()
	if _, is := terminalOf(out); is && chosen == formatTable {
		redrawStatus(ctx, out, page, first, updates)
		return nil
	}
	return streamStatus(out, chosen, page, first, updates)
}

// outdated is the last report, which says that it is.
func outdated(last *overview.Report, err error) *overview.Report {
	report := *last
	report.Problems = append([]overview.Problem{{
		Level: overview.Critical, Reason: "Outdated", Subjects: []string{"this screen"},
		Message: fmt.Sprintf("It is from %s, and cannot be renewed: %v.", last.Time.Local().Format(time.TimeOnly), err),
	}}, last.Problems...)
	return &report
}

// streamStatus prints each report that differs from the one before.
func streamStatus(out io.Writer, chosen format, page statusPage, last *overview.Report, updates <-chan statusUpdate) error {
	var shown overview.Report
	for update, open := (statusUpdate{report: last}), true; open; update, open = <-updates {
		report := update.report
		if update.err == nil {
			last = report
		} else {
			report = outdated(last, update.err)
		}
		if shown.Time = report.Time; reflect.DeepEqual(shown, *report) {
			continue
		}
		shown = *report
		fmt.Fprint(out, map[format]string{formatTable: "--- " + report.Time.Local().Format(time.DateTime) + "\n", formatYAML: "---\n"}[chosen])
		if err := page.print(out, chosen, report); err != nil {
			return err
		}
	}
	return nil
}

const (
	enterFullScreen, leaveFullScreen = "\x1b[?1049h\x1b[?25l", "\x1b[?25h\x1b[?1049l"
	cursorHome                       = "\x1b[H"
)

// redrawStatus moves the cursor, so it writes past the screen. The last report stays in the terminal afterwards.
func redrawStatus(ctx context.Context, out io.Writer, page statusPage, last *overview.Report, updates <-chan statusUpdate) {
	resized, shown := make(chan os.Signal, 1), last
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	fmt.Fprint(unscreened(out), enterFullScreen)
	for ctx.Err() == nil {
		var height int
		page.width, height = screenSize(out)
		var frame strings.Builder
		fmt.Fprint(screen{&frame, bool(page.paint)}, page.fitted(shown, height))
		// A full line leaves the cursor on its last letter, which clearing after it would take.
		fmt.Fprint(unscreened(out), cursorHome+clearLine+strings.ReplaceAll(frame.String(), "\n", "\n"+clearLine)+clearBelow)
		select {
		case <-ctx.Done():
		case <-resized:
		case update := <-updates:
			if update.err != nil {
				shown = outdated(last, update.err)
			} else if update.report != nil {
				last, shown = update.report, update.report
			}
		}
	}
	fmt.Fprint(unscreened(out), leaveFullScreen)
	fmt.Fprint(out, page.render(shown, usualRows))
}

// fitted shortens the lists until the page fits above its footer.
func (p statusPage) fitted(report *overview.Report, height int) string {
	const fewestRows = 2
	footer := "As of " + report.Time.Local().Format(time.TimeOnly) + ". Press Ctrl-C to stop."
	room := max(height-2, 1)
	var lines []string
	for rows := max(room, fewestRows); rows >= fewestRows; rows = rows * 3 / 4 {
		if lines = strings.Split(strings.TrimSuffix(p.render(report, rows), "\n"), "\n"); len(lines) <= room {
			break
		}
	}
	if len(lines) > room {
		lines, footer = lines[:room], fmt.Sprintf("%s do not fit. %s", plural(len(lines)-room, "more line"), footer)
	}
	return strings.Join(lines, "\n") + "\n\n" + clip(footer, p.width-1)
}
