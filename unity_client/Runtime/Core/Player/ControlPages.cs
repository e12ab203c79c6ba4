using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;

namespace Vrflow.Core
{
    /// <summary>The menu's pages for one scene: its views, tools and controls, and a pad for numbers.</summary>
    sealed class ControlPages
    {
        const float Width = 0.5f;
        const int RowsInAPage = 10, ButtonsInARow = 3;
        static readonly string[] Digits = { "789", "456", "123", "-0." };

        public readonly Scene Scene;

        readonly Client client;
        readonly Control[] tools;
        Control asking;
        Entry entry;
        int page;
        bool refusedEntry;

        /// <summary>`tool` names the pointer to start with, if the scene has it.</summary>
        public ControlPages(Client client, string tool)
        {
            (this.client, Scene) = (client, client.Scene);
            tools = Scene.Controls.Where(control => control.Kind == ControlKind.Pointer).ToArray();
            Tool = tools.FirstOrDefault(each => each.Id == tool) ?? tools.FirstOrDefault();
        }

        public Control Tool { get; private set; }

        public void NextTool()
        {
            if (tools.Length > 0) Tool = After(Tool, tools);
        }

        /// <summary>`footer` ends the list of controls.</summary>
        public Form Page(params Widget[] footer) => asking == null ? Controls(footer) : NumberPad(asking);

        Form NumberPad(Control control)
        {
            var form = new Form(
                FormattableString.Invariant($"From {control.Low:G6} to {control.High:G6} {control.Units}"), Width);
            form.Add(new Widget(control.Label) { Value = entry.Shown + "|", Lit = true });
            foreach (string row in Digits) form.Add(Entry.Keys(row, Type));
            form.Add(new Widget("Cancel", () => asking = null), new Widget("Erase", entry.Erase),
                new Widget("Enter", Enter) { Lit = true });
            form.Say(refusedEntry ? "Enter a number in that range." : "", Palette.Warning, 1);
            return form;

            void Type(string key)
            {
                entry.Type(key);
                refusedEntry = false;
            }

            void Enter()
            {
                refusedEntry =
                    !double.TryParse(entry.Text, NumberStyles.Float, CultureInfo.InvariantCulture, out double value)
                    || value < control.Low || value > control.High;
                if (refusedEntry) return;
                client.Set(control.Id, control.Snap(value));
                asking = null;
            }
        }

        Form Controls(IEnumerable<Widget> footer)
        {
            List<(string Group, List<Widget> Widgets)> rows = Rows();
            var form = new Form(Scene.Title, Width);
            int pages = (rows.Count + RowsInAPage - 1) / RowsInAPage;
            string group = "";
            foreach ((string next, List<Widget> widgets) in rows.Skip(page * RowsInAPage).Take(RowsInAPage))
            {
                if (next != group) form.Say(group = next, Palette.Faint);
                form.Add(widgets.ToArray());
            }
            if (pages > 1)
                footer = footer.Prepend(new Widget($"More {page + 1}/{pages}", () => page = (page + 1) % pages));
            form.Say("", Palette.Faint);
            form.Add(footer.ToArray());
            return form;
        }

        List<(string Group, List<Widget> Widgets)> Rows()
        {
            var rows = new List<(string Group, List<Widget> Widgets)>();
            foreach (SliceLayer slice in Scene.Layers.OfType<SliceLayer>().Where(slice => slice.Views.Length > 1))
            {
                var view = new Widget(slice.Label == "" ? "View" : slice.Label,
                    () => slice.Chosen = (slice.Chosen + 1) % slice.Views.Length);
                view.Value = slice.Views[slice.Chosen].Label;
                rows.Add(("", new List<Widget> { view }));
            }
            var groups = Scene.Controls.GroupBy(control => control.Group).OrderBy(group => group.Key != "");
            // The tools come first in their group, so that they share a row.
            var sorted = groups.SelectMany(group => group.OrderBy(control => control.Kind != ControlKind.Pointer));
            foreach (Control control in sorted)
            {
                if (control.Slice != null || control.Kind == ControlKind.Pointer && tools.Length == 1) continue;
                var widget = new Widget(control.Label == "" ? control.Id : control.Label, () => Use(control))
                {
                    Lit = control == Tool, Control = control,
                };
                (string group, List<Widget> row) = rows.LastOrDefault();
                bool small = control.Kind == ControlKind.Button || control.Kind == ControlKind.Pointer;
                bool fits = group == control.Group && row.Count < ButtonsInARow && row[0].Control?.Kind == control.Kind;
                if (small && fits) row.Add(widget);
                else rows.Add((control.Group, new List<Widget> { widget }));
            }
            return rows;
        }

        void Use(Control control)
        {
            if (control.Kind == ControlKind.Pointer) Tool = control;
            else if (control.Kind == ControlKind.Button) client.Press(control.Id);
            else if (control.Kind == ControlKind.Number) (asking, entry, refusedEntry) = (control, new Entry(), false);
            else client.Choose(control.Id, After(control.Option, control.Options));
        }

        static T After<T>(T item, T[] ring) => ring[(Array.IndexOf(ring, item) + 1) % ring.Length];
    }
}
