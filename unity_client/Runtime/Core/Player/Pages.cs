using System;

namespace Vrflow.Core
{
    /// <summary>Which page the menu shows. It is built again only when it may have changed.</summary>
    sealed class Pages
    {
        readonly Client client;
        readonly PanelLayout layout;
        readonly JoinPages link;
        readonly Travel travel;
        ControlPages controls;
        LinkState state;
        string message, greeted;
        bool dirty = true, closed, joining, immersive, enlargeable;

        public Pages(Presenter presenter, Login login, Travel travel)
        {
            (client, layout, this.travel) = (presenter.Client, presenter.Layout, travel);
            link = new JoinPages(client, login, () => (joining, closed) = (false, false));
        }

        /// <summary>Null while the menu is closed.</summary>
        public Form Form { get; private set; }

        public Control Tool => controls?.Tool;

        /// <summary>Whether the page is about the link, and shows its message.</summary>
        public bool ShowsLink =>
            controls == null || joining || state == LinkState.Refused || state == LinkState.NeedsTrust;

        public void Toggle() => (closed, joining, dirty) = (!closed, false, true);

        public void NextTool()
        {
            controls?.NextTool();
            dirty = true;
        }

        /// <summary>
        /// Whether a press on the page that was drawn counts, though the page may have been built again since.
        /// It does not where the user could confirm a certificate that they have not seen.
        /// </summary>
        public bool Answers(Form drawn) => drawn == Form || state != LinkState.NeedsTrust;

        public void Click(Widget widget)
        {
            widget.Click();
            dirty = true;
            Update();
        }

        public void Update()
        {
            if (controls?.Scene != client.Scene)
                (controls, dirty) = (client.Scene == null ? null : new ControlPages(client, Tool?.Id), true);
            if (client.Welcome is Welcome welcome && welcome.Client != greeted)
                (greeted, joining, dirty) = (welcome.Client, joining || link.HasNamesake, true);
            if (ShowsLink && state != LinkState.NeedsTrust) dirty |= link.LookForServers();
            if (enlargeable != travel.CanEnlarge) (enlargeable, dirty) = (travel.CanEnlarge, true);
            if (!dirty && state == client.State && message == client.Message && immersive == layout.Immersive) return;
            (state, message, immersive, dirty) = (client.State, client.Message, layout.Immersive, false);
            if (state == LinkState.NeedsTrust) Form = link.Trust();
            else if (ShowsLink) Form = link.Join(joining ? () => joining = false : (Action)null);
            else if (closed) Form = null;
            else
            {
                Form = controls.Page(new Widget("Server", OpenJoinPage),
                    new Widget(immersive ? "Hide (B)" : "Hide (wheel)", () => closed = true));
                if (immersive && enlargeable)
                    Form.Add(
                        new Widget("Step inside", travel.StepInside), new Widget("Back to the table", travel.GoHome));
                if (link.Badge != "") Form.Say(link.Badge, Palette.Faint);
            }
        }

        void OpenJoinPage()
        {
            link.Open();
            joining = true;
        }
    }
}
